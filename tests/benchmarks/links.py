"""CPU time of a warm route and of the hook with a third of the Skills linked, against none."""

import json
import os
import resource
import statistics
import subprocess
import time
from contextlib import ExitStack

from tests.benchmarks import harness
from tests.benchmarks.speed import INTENTS

# Where the linked third lies, relative to the home folder.
LAYOUTS = {"No links": None, "As `npx skills add`": ".agents/skills", "To dotfiles": "dotfiles"}


def cpu(box, arguments, prompt, transcript="none"):
    event = {"session_id": os.urandom(8).hex(), "cwd": str(box.project), "prompt": prompt}
    event["transcript_path"] = str(box.folder / transcript)
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    options = {"cwd": box.project, "env": box.env, "capture_output": True, "check": True}
    subprocess.run([*box.command, *arguments], input=json.dumps(event).encode(), **options)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def lay_out(box, catalog, elsewhere):
    root = box.claude_home / "skills"
    harness.write_catalog(root, catalog)
    for folder in sorted(root.iterdir())[::3] if elsewhere else ():
        (box.home / elsewhere).mkdir(parents=True, exist_ok=True)
        folder.symlink_to(folder.rename(box.home / elsewhere / folder.name))
    # The hook foresees the host's list from the model, until a transcript has recorded that list.
    box.write(box.claude_home / "settings.json", '{"model": "sonnet"}')
    listing = {"type": "skill_listing", "content": "\n".join(f"- {name}" for name in catalog)}
    box.write(box.folder / "begun", json.dumps({"attachment": listing}))
    time.sleep(0.1)
    box("hook", "install")
    box("skills", "list")


def main():
    parser = harness.parser(__doc__)
    parser.add_argument("--size", type=int, default=1000)
    parser.add_argument("--rounds", type=int, default=15)
    parser.add_argument("--baseline", help="another `ak` to run beside this one")
    options = parser.parse_args()
    catalog = harness.resized(harness.read_catalog(options.data, "pool"), options.size)
    with ExitStack() as stack:
        boxes = {}
        for name, elsewhere in LAYOUTS.items():
            for other in [None, *filter(None, [options.baseline])]:
                box = boxes[name + ", baseline" * bool(other)] = stack.enter_context(
                    harness.scratch()
                )
                box.command = [other] if other else box.command
                lay_out(box, catalog, elsewhere)
        times = {name: ([], [], []) for name in boxes}
        for intent in (INTENTS * options.rounds)[: options.rounds]:
            for name, box in boxes.items():
                times[name][0].append(cpu(box, ["skills", "route", intent, "--json"], ""))
                times[name][1].append(cpu(box, ["hook", "prompt"], intent))
                times[name][2].append(cpu(box, ["hook", "prompt"], intent, "begun"))
    rows = [
        [name, *(f"{statistics.median(each) * 1000:.1f} ms" for each in columns)]
        for name, columns in times.items()
    ]
    harness.print_table(["Layout", "Route", "Hook, first prompt", "Hook, later"], rows)


if __name__ == "__main__":
    main()
