"""How `ak skills check --base` judges descriptions: planted ones, or those of real commits.

--planted takes JSON Lines, each {"repo", "skill", "kind", "name", "description"}. `repo` is a
checkout and `skill` a folder in it. The kind `gutted` or `reworded` gives that Skill the
description, and `rival` adds a Skill with that name and description beside it.
"""

import argparse
import json
import re
import subprocess
from collections import Counter
from itertools import groupby, islice
from pathlib import Path

from agentkit import parse_skill
from tests.benchmarks import harness

CODES = ("requests_lost", "requests_taken", "case_lost", "competing")


class Clone:
    """A scratch copy of a repository."""

    def __init__(self, ak, source):
        self.ak, self.top = ak, ak.folder / "clone"
        subprocess.run(["git", "clone", "-qsn", source, self.top], check=True)

    def git(self, *arguments):
        done = subprocess.run(["git", "-C", self.top, *arguments], capture_output=True)
        return done.stdout.decode(errors="replace")

    def go_to(self, commit):
        self.git("checkout", "-qf", "--detach", commit)
        self.git("clean", "-qfd")

    def failures(self, base):
        """Those that are about triggering."""
        run = self.ak("skills", "check", "--base", base, "--json", cwd=self.top)
        return [each for each in run.data["findings"] if each["fails"] and each["code"] in CODES]


def plant(clone, line):
    folder = clone.top / line["skill"]
    field = f"description: {json.dumps(line['description'], ensure_ascii=False)}\n"
    if line["kind"] == "rival":
        text = f"---\nname: {line['name']}\n{field}---\nDo what the description says.\n"
        (folder.parent / line["name"]).mkdir()
        (folder.parent / line["name"] / "SKILL.md").write_text(text, encoding="utf-8")
    else:
        old = (folder / "SKILL.md").read_text(encoding="utf-8")
        text = re.sub(r"(?m)^description:.*\n(?:[ \t].*\n|\n)*", lambda _: field, old, count=1)
        (folder / "SKILL.md").write_text(text, encoding="utf-8")


def planted(path):
    lines = [json.loads(line) for line in path.read_text("utf-8").splitlines() if line.strip()]
    total, failed = Counter(), Counter()
    for repository, group in groupby(sorted(lines, key=lambda x: x["repo"]), lambda x: x["repo"]):
        with harness.scratch() as ak:
            clone = Clone(ak, repository)
            for line in group:
                clone.go_to("HEAD")
                try:
                    plant(clone, line)
                except OSError as error:
                    print("not planted:", line["skill"], error.strerror)
                    continue
                fails = bool(clone.failures("HEAD"))
                total[line["kind"]] += 1
                failed[line["kind"]] += fails
                if fails == (line["kind"] == "reworded"):
                    print("wrong:", line["kind"], line["skill"], repr(line["description"]))
    rows = [[kind, count, failed[kind]] for kind, count in sorted(total.items())]
    harness.print_table(["Kind", "Planted", "Failed the check"], rows)


def description_commits(clone):
    """Newest first, each commit of the main line that gives a Skill another description."""
    log = clone.git("log", "--first-parent", "--min-parents=1", "--format=%H", "--", "*SKILL.md")
    for commit in log.split():
        edited = ["-z", "--name-only", "--diff-filter=M", f"{commit}^", commit, "--", "*SKILL.md"]
        for path in filter(None, clone.git("diff", *edited).split("\0")):
            old, new = (clone.git("show", f"{each}:{path}") for each in (f"{commit}^", commit))
            if parse_skill(old).text("description") != parse_skill(new).text("description"):
                yield commit
                break


def replayed(repositories, count):
    verdicts = Counter()
    for repository in repositories:
        with harness.scratch() as ak:
            clone = Clone(ak, repository)
            for commit in list(islice(description_commits(clone), count)):
                clone.go_to(commit)
                failures = clone.failures("HEAD^")
                verdicts["failed" if failures else "passed"] += 1
                for each in failures:
                    print(repository, commit[:10], each["code"], each["message"])
    harness.print_table(["Verdict", "Commits"], verdicts.items())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--planted", type=Path, metavar="FILE")
    parser.add_argument("--replay", type=Path, nargs="+", metavar="CLONE")
    parser.add_argument("--commits", type=int, default=13, help="of each clone")
    options = parser.parse_args()
    if options.planted:
        planted(options.planted)
    if options.replay:
        replayed(options.replay, options.commits)


if __name__ == "__main__":
    main()
