"""How much of the evidence shown for real sessions is apt, by labels that a model gave.

    python -m tests.benchmarks.evidence --home DIR [--half held-out] [--unlabelled FILE]

DIR holds the sessions in `.claude/projects` and their projects in `code/`.
"""

import argparse
import csv
import hashlib
import json
import os
import tempfile
from pathlib import Path

from agentkit import improve_skill, list_sessions

HALVES = ("development", "held-out")
LABELS = Path(__file__).parent / "labels/evidence.csv"
KINDS = {"correction": "corrections", "failure": "failures", "intended_outcome": "misses"}
VAGUE = ("command_failed", "tool_failed")


def shown_items(home):
    """Each correction, failure and miss of every Skill that is installed or was used."""
    for project in sorted((home / "code").iterdir()):
        os.chdir(project)
        used = {skill.name for skill in list_sessions().skills}
        roots = (home / ".claude/skills", project / ".claude/skills")
        for name in sorted(used | {folder.name for root in roots for folder in root.glob("*")}):
            for item in improve_skill(name, ["all"]).items:
                missed = item.basis.startswith("missed.")
                if item.kind in ("correction", "failure") or missed:
                    yield {
                        "project": project.name,
                        "session": item.citation.session,
                        "first": item.citation.first,
                        "skill": name.rpartition(":")[2],
                        "kind": item.kind,
                        "basis": item.basis,
                        "error": item.error,
                        "repeats": item.repeats,
                    }


def key(item):
    return item["session"][:8], str(item["first"]), item["skill"], item["kind"]


def half_of(session):
    return HALVES[hashlib.sha256(session.encode()).digest()[0] % 2]


def share(part, whole):
    return f"{part} of {whole} ({part / whole:.0%})" if whole else "none"


def report(items, half):
    with open(LABELS, newline="") as file:
        labels = {tuple(row[:4]): row[4] == "1" for row in list(csv.reader(file))[1:]}
    shown = {key(item): item for item in items if half in ("both", half_of(item["session"]))}
    for kind, title in KINDS.items():
        own = [each for each in shown if each[3] == kind]
        print(f"{title}: apt {share(sum(labels.get(each, False) for each in own), len(own))}")
    errors = [item["error"] for item in shown.values() if item["error"]]
    print(f"failures with no useful class: {share(sum(e in VAGUE for e in errors), len(errors))}")
    unlabelled = [item for each, item in shown.items() if each not in labels]
    print(f"unlabelled, and so counted as inapt: {len(unlabelled)}")
    return unlabelled


def main():
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("--home", type=lambda text: Path(text).resolve(), required=True)
    # Each look at the held-out half makes it less of a test, so it must be asked for.
    arguments.add_argument("--half", choices=(*HALVES, "both"), default=HALVES[0])
    arguments.add_argument("--unlabelled", type=lambda text: Path(text).resolve())
    options = arguments.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update(HOME=str(options.home), AGENTKIT_HOME=scratch, XDG_CACHE_HOME=scratch)
        unlabelled = report(list(shown_items(options.home)), options.half)
    if options.unlabelled:
        options.unlabelled.write_text(json.dumps(unlabelled))


if __name__ == "__main__":
    main()
