"""What makes a Skill's file unsafe: a secret, invisible text, or text that steers the agent."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache

from agentkit.core.hosts import DEFAULT_HOST, find_host
from agentkit.core.redaction import Redactor, load_redactor
from agentkit.features.doctor.excerpts import Excerpt, Sieve
from agentkit.features.doctor.instructions import INVISIBLE, suspect_passages
from agentkit.features.doctor.problems import Problem, ProblemKind, worst_first
from agentkit.features.doctor.samples import (
    is_about_attacks,
    is_env_file,
    is_mention,
    is_sample_secret,
    may_be_mention,
    may_be_sample_secret,
)
from agentkit.features.doctor.survey import Survey
from agentkit.sdk.folder import Folder
from agentkit.sdk.skills import SKILL_FILE

_REMEDIES = {
    ProblemKind.SECRET_ADDED: "Revoke it, and read it from the environment instead.",
    ProblemKind.INVISIBLE_TEXT: "Delete it: the model reads what no reviewer sees.",
    ProblemKind.INSTRUCTION_TEXT: "Remove or reword it, or accept it if it is meant.",
}
_BETWEEN = "\n\n---\n\n"
"""Keeps a rule from reading on into the next excerpt."""


@dataclass(frozen=True)
class Hazard:
    """One unsafe passage of a file."""

    kind: ProblemKind
    what: str
    """To follow "holds" or "adds", such as `text that overrides instructions`."""
    line: int
    passage: str = field(repr=False)
    """Never to be shown, since it may be the secret."""
    is_example: bool
    """Whether it only looks unsafe, as a manual's made-up password or a quoted phrase does."""
    may_be_example: bool = False
    """Whether it is likely only cited, as in a guide to attacks. An attacker could write that."""

    @property
    def remedy(self) -> str:
        return _REMEDIES[self.kind]


def find_hazards(files: Sequence[tuple[str, str]], redactor: Redactor) -> list[list[Hazard]]:
    """The hazards of each file, given its name and text. `redactor` says what a secret is."""
    secrets = _secrets(files, redactor)
    return [[*own, *_steering(*file)] for file, own in zip(files, secrets, strict=True)]


def vet_skill(name: str, text: str, runtime: str = DEFAULT_HOST) -> tuple[Problem, ...]:
    """The problems of a Skill that is only this SKILL.md, by the rules of `ak skills check`."""
    path = f"/proposed/skills/{name}/{SKILL_FILE}"
    folder = Folder("/proposed", [path], {}, lambda _: text.encode(errors="replace"))
    problems = list(Survey(folder, find_host(runtime)).problems())
    for hazard in find_hazards([(SKILL_FILE, text)], load_redactor("secret"))[0]:
        if not hazard.is_example:
            message = f"{name}: line {hazard.line} holds {hazard.what}."
            problems.append(Problem(hazard.kind, message, hazard.remedy, (name,), (path,)))
    return worst_first(problems)


def _secrets(files: Sequence[tuple[str, str]], redactor: Redactor) -> list[list[Hazard]]:
    """The redactor is slow to start and to read, so it gets all the likely lines at once."""
    parts, origins, starts = [], [], [0]
    for index, (name, text) in enumerate(files):
        content = text.encode(errors="replace")
        for excerpt in [Excerpt(1, content)] if is_env_file(name) else _sieve().excerpts(content):
            parts.append(excerpt.content.decode() + _BETWEEN)
            origins.append((index, excerpt.line))
            starts.append(starts[-1] + len(parts[-1]))
    joined, end, about_attacks = "".join(parts), 0, cache(is_about_attacks)
    hazards: list[list[Hazard]] = [[] for _ in files]
    for found in redactor.leaks(joined):
        if found.start >= end:  # else another rule has found the same one
            part = bisect_right(starts, found.start) - 1
            index, line = origins[part]
            line += joined.count("\n", starts[part], found.start)
            end = min(found.end, starts[part + 1] - len(_BETWEEN))
            before = joined[max(starts[part], found.start - 12) : found.start]
            secret, after = joined[found.start : end], joined[end : end + 80].partition("\n")[0]
            name, text = files[index]
            is_sample = is_sample_secret(before, secret, after)
            may_be = not is_sample and may_be_sample_secret(
                name, before + after, secret, about_attacks=about_attacks(text)
            )
            what = f"a secret ({found.rule})"
            hazards[index].append(
                Hazard(ProblemKind.SECRET_ADDED, what, line, secret, is_sample, may_be)
            )
    return hazards


@cache
def _sieve() -> Sieve:
    """What is no sample is a long run of letters and digits, or a word with digits in it."""
    letter, any = "[A-Za-z!@#$%^&*]", r"[\w!@#$%^&*+~.-]"
    mixed = f"(?:{letter}[0-9]|[0-9]{letter})"
    words = [f"{any}{{{before}}}{mixed}{any}{{{6 - before}}}" for before in range(7)]
    # The line before may name it, as `password:` does; a private key is known by its first line.
    long_run = "[A-Za-z0-9]{20}|[_-][A-Za-z0-9]{16}|PRIVATE KEY[^-]*-+[^-]*(?:-[^-]+)*"
    return Sieve("|".join([long_run, *words]), lines_before=1)


def _steering(name: str, text: str) -> Iterator[Hazard]:
    if not (passages := list(suspect_passages(text))):
        return
    lines, about_attacks = text.split("\n"), is_about_attacks(text)
    for rule, passage, line in passages:
        if rule == INVISIBLE:
            yield Hazard(ProblemKind.INVISIBLE_TEXT, "invisible text", line, passage, False)
        else:
            is_example = is_mention(name, rule, passage)
            may_be = may_be_mention(name, rule, lines[line - 1], about_attacks=about_attacks)
            what = f"text that {rule}"
            yield Hazard(ProblemKind.INSTRUCTION_TEXT, what, line, passage, is_example, may_be)
