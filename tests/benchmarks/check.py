"""`ak skills check`: its time beside agnix, or its verdicts on real repositories' commits."""

import shutil
import subprocess
from collections import Counter
from pathlib import Path

from agentkit.sdk.errors import AkError
from agentkit_command_check.check import check_skills
from tests.benchmarks import harness


def speed(options):
    pool, rows = harness.read_catalog(options.data, "pool"), []
    for size in options.sizes:
        with harness.scratch() as ak:
            shutil.rmtree(ak.project / ".git")
            subprocess.run(["git", "init", "-q", ak.project], check=True)
            harness.write_catalog(ak.project / "skills", harness.resized(pool, size))
            commands = {"ak skills check": [*ak.command, "skills", "check"]}
            if options.agnix and size <= 1000:
                commands["agnix"] = [options.agnix, "."]

            def cold(command):
                shutil.rmtree(ak.cache, ignore_errors=True)
                return harness.time_once(command, ak, ok=(0, 1))

            runs = {label: lambda each=each: cold(each) for label, each in commands.items()}
            for label, timing in harness.side_by_side(runs, 5 if size <= 1000 else 3).items():
                rows.append(
                    [f"{size:,}", label, f"{timing.seconds:.2f}", f"{timing.cpu_seconds:.2f}"]
                )
    harness.print_table(["Skills", "Command", "Seconds", "CPU seconds"], rows)


def replay(repository, count, skip):
    """Judge each of the newest commits that touch a SKILL.md against its parent."""
    with harness.scratch() as ak:
        clone = ak.folder / repository.name

        def git(*arguments):
            done = subprocess.run(["git", "-C", clone, *arguments], capture_output=True, text=True)
            return done.stdout.split()

        subprocess.run(["git", "clone", "-qsn", repository, clone], check=True)
        log = [
            "--first-parent",
            "--min-parents=1",
            f"-{count}",
            f"--skip={skip}",
            "--format=%h",
            "-s",
        ]
        for commit in git("log", *log, "--", "*SKILL.md"):
            git("checkout", "-qf", commit)
            try:
                report = check_skills(clone, base="HEAD^")
            except AkError as error:
                print(repository.name, commit, error)
                yield "not judged"
                continue
            for each in (finding for finding in report.findings if finding.fails):
                print(repository.name, commit, each.code, f"{each.path}:{each.line}", each.message)
            yield "passed" if report.passed else "failed"


def main():
    parser = harness.parser(__doc__)
    parser.add_argument("--agnix", help="the agnix program, to time beside ours")
    parser.add_argument("--sizes", type=int, nargs="+", default=[1000, 10_000])
    parser.add_argument("--replay", type=Path, nargs="+", metavar="CLONE")
    parser.add_argument("--commits", type=int, default=10, help="of each clone")
    parser.add_argument("--skip", type=int, default=0, help="so many newer ones")
    options = parser.parse_args()
    if not options.replay:
        return speed(options)
    verdicts = Counter(
        v for each in options.replay for v in replay(each.resolve(), options.commits, options.skip)
    )
    return harness.print_table(["Verdict", "Commits"], verdicts.items())


if __name__ == "__main__":
    main()
