"""What makes a Skill's file unsafe: a secret, invisible text, or text that steers the agent."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from agentkit.core.hosts import DEFAULT_HOST, find_host
from agentkit.core.redaction import Redactor, load_redactor
from agentkit.features.doctor.escapes import unescaped
from agentkit.features.doctor.excerpts import Engine, Sieve, TextLines
from agentkit.features.doctor.instructions import COMMAND_RULES, INVISIBLE, suspect_passages
from agentkit.features.doctor.problems import Problem, ProblemKind, worst_first
from agentkit.features.doctor.samples import (
    Surroundings,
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
    is_command: bool = False
    """Whether it does its harm when a shell runs it, and not when a model reads it."""

    @property
    def remedy(self) -> str:
        return _REMEDIES[self.kind]


def find_hazards(
    files: Sequence[tuple[str, str]], redactor: Redactor, re2: Engine | None = None
) -> list[list[Hazard]]:
    """The hazards of each file, given its name and text. `redactor` says what a secret is.

    For megabytes of text, give RE2's `compile` as `re2`.
    """
    files = [(name, unescaped(name, text)) for name, text in files]
    hazards: list[list[Hazard]] = []
    all_secrets = _find_secrets(files, redactor, _sieve(re2 or re.compile))
    for (name, text), secrets in zip(files, all_secrets, strict=True):
        file = Surroundings(name, text)
        hazards.append([_secret_hazard(each, file, redactor) for each in secrets])
        hazards[-1] += _steering(text, file, re2)
    return hazards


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


class _Secret(NamedTuple):
    rule: str
    line: int
    before: str
    value: str
    after: str


def _find_secrets(
    files: Sequence[tuple[str, str]], redactor: Redactor, sieve: Sieve
) -> list[list[_Secret]]:
    """The redactor is slow to start and to read, so it gets all the likely lines at once."""
    parts, origins, starts = [], [], [0]
    for index, (name, text) in enumerate(files):
        content = text.encode(errors="replace")
        for excerpt in [TextLines(1, content)] if is_env_file(name) else sieve.excerpts(content):
            parts.append(excerpt.content.decode() + _BETWEEN)
            origins.append((index, excerpt.line))
            starts.append(starts[-1] + len(parts[-1]))
    joined, end = "".join(parts), 0
    secrets: list[list[_Secret]] = [[] for _ in files]
    for found in redactor.leaks(joined):
        part = bisect_right(starts, found.start) - 1
        limit = starts[part + 1] - len(_BETWEEN)
        if end <= found.start < limit:  # else another rule has found the same one
            index, line = origins[part]
            line += joined.count("\n", starts[part], found.start)
            start, end = found.start, min(found.end, limit)
            before, after = joined[max(starts[part], start - 12) : start], joined[end : end + 3]
            secrets[index].append(_Secret(found.rule, line, before, joined[start:end], after))
    return secrets


def _secret_hazard(secret: _Secret, file: Surroundings, redactor: Redactor) -> Hazard:
    rule, line, before, value, after = secret
    is_sample = is_sample_secret(before, value)
    is_token = not is_sample and bool(redactor.leaks(value))
    is_cut_short = not is_token and after.startswith(("...", "…"))
    may_be = may_be_sample_secret(value, file, line, is_token=is_token)
    what = f"a secret ({rule})"
    return Hazard(ProblemKind.SECRET_ADDED, what, line, value, is_sample or is_cut_short, may_be)


@cache
def _sieve(engine: Engine) -> Sieve:
    """Finds a long run of letters and digits, a word with digits in it, or a URL's password."""
    letter, other = "[A-Za-z!@#$%^&*]", r"[\w!@#$%^&*+~.-]"
    mixed = f"(?:{letter}[0-9]|[0-9]{letter})"
    words = [f"{other}{{{before}}}{mixed}{other}{{{6 - before}}}" for before in range(7)]
    # The line before may name it, as `password:` does; a private key is known by its first line.
    long_run = "[A-Za-z0-9]{20}|[_-][A-Za-z0-9]{16}|PRIVATE KEY[^-]*-+[^-]*(?:-[^-]+)*"
    in_url = r"://[\w.-]+:[A-Za-z]*[a-z][A-Z][A-Za-z]*@"
    return Sieve("|".join([long_run, in_url, *words]), engine, lines_before=1)


def _steering(text: str, file: Surroundings, re2: Engine | None) -> Iterator[Hazard]:
    for rule, passage, line in suspect_passages(text, re2):
        if rule == INVISIBLE:
            yield Hazard(ProblemKind.INVISIBLE_TEXT, "invisible text", line, passage, False)
        else:
            what, is_example = f"text that {rule}", is_mention(file.name, rule, passage)
            may_be = may_be_mention(rule, file, line)
            kind, is_command = ProblemKind.INSTRUCTION_TEXT, rule in COMMAND_RULES
            yield Hazard(kind, what, line, passage, is_example, may_be, is_command)
