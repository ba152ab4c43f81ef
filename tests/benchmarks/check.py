"""The time of `ak skills check`, beside agnix."""

import re
import shutil
import subprocess
from functools import partial
from itertools import cycle, islice
from pathlib import Path

from tests.benchmarks import harness


def copy_skills(clones, target, size):
    """Whole Skills with all their files, and renamed copies once the clones run out."""
    folders = {
        path.parent.name: path.parent for top in clones for path in sorted(top.rglob("SKILL.md"))
    }
    for number, (name, folder) in enumerate(islice(cycle(folders.items()), size)):
        copy = target / (name if number < len(folders) else f"{name}-{number}")
        shutil.copytree(
            folder, copy, ignore=shutil.ignore_patterns("SKILL.md", ".git"), symlinks=True
        )
        text = (
            (folder / "SKILL.md")
            .read_bytes()
            .replace(f"name: {name}".encode(), f"name: {copy.name}".encode(), 1)
        )
        (copy / "SKILL.md").write_bytes(text)


def timings(ak, options):
    """Of a whole check, and of a check of one Skill's changed body and changed description."""

    def git(*arguments):
        who = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
        subprocess.run(["git", *who, *arguments], cwd=ak.project, check=True, capture_output=True)

    shutil.rmtree(ak.project / ".git")
    for arguments in (["init"], ["add", "-A"], ["commit", "-m", "Skills"]):
        git(*arguments)
    edited = min((ak.project / "skills").glob("*/SKILL.md"))
    text = edited.read_bytes()
    check = [*ak.command, "skills", "check"]
    runs = {
        "whole": (check, text),
        "--base, a body changed": ([*check, "--base", "HEAD"], text + b"Then say so.\n"),
        "--base, a description changed": (
            [*check, "--base", "HEAD"],
            re.sub(rb"(\ndescription:.*?\w) ", rb"\1 quick ", text, count=1, flags=re.DOTALL),
        ),
    }
    if options.agnix:
        runs["agnix"] = [options.agnix, "."], text

    def once(command, content):
        edited.write_bytes(content)
        return harness.time_once(command, ak, ok=(0, 1))

    return harness.side_by_side({name: partial(once, *run) for name, run in runs.items()}, 3)


def main():
    parser = harness.parser(__doc__)
    parser.add_argument("--agnix", help="the agnix program, to time beside ours")
    parser.add_argument("--sizes", type=int, nargs="+", default=[1000, 10_000])
    parser.add_argument("--clones", type=Path, nargs="+", help="take whole Skills from these")
    options, rows = parser.parse_args(), []
    for size in options.sizes:
        with harness.scratch() as ak:
            if options.clones:
                copy_skills(options.clones, ak.project / "skills", size)
            else:
                pool = harness.read_catalog(options.data, "pool")
                harness.write_catalog(ak.project / "skills", harness.resized(pool, size))
            for name, timing in timings(ak, options).items():
                rows.append(
                    [f"{size:,}", name, f"{timing.seconds:.2f}", f"{timing.cpu_seconds:.2f}"]
                )
    harness.print_table(["Skills", "Check", "Seconds", "CPU seconds"], rows)


if __name__ == "__main__":
    main()
