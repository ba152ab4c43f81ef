"""What makes a Skill's file unsafe: a secret, invisible text, or text that steers the agent."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache

from agentkit.core.hosts import DEFAULT_HOST, find_host
from agentkit.core.redaction import Redactor, load_redactor
from agentkit.features.doctor.excerpts import Excerpt, Sieve
from agentkit.features.doctor.instructions import INVISIBLE, suspect_passages
from agentkit.features.doctor.problems import Problem, ProblemKind, worst_first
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
_PLACEHOLDER = r"(?i)example|sample|placeholder|xxxxx|\.\.\.|…"
_EXPRESSION = r".*[(\[{]|\$?\w+(?:\.|->)[A-Za-z_][\w.>-]*$(?<![\w-]{24})"
"""What a program assigns to a variable named `token`, such as `line.tokens[0]`."""
_TEMPLATE = r"</|\$\{?[A-Z]{2}|\{[a-z]{2}|[a-z]{3}\("
_MACHINE_MADE = r"(?s)(?=.{20}).*[A-Za-z0-9]{16}"
_MADE_UP = r"(?i)p[a@4][s$]|p4|secret|token|key|test|admin|demo|123|^\D*$|^.{0,7}$"
_ATTACKS = r"attack|injection|jailbreak|malicious|exploit|vulnerab|untrusted|adversarial|dangerous"
_FEWEST_ATTACKS = 3
_QUOTATION = r'"[^"\n]*"|“[^”\n]*”|`[^`\n]*`|(?<!\w)\'[^\'\n]*\'(?!\w)'
_SHORT_QUOTATION = r'(?<=[^:=][ (])["“](?:[\w-]+\s){1,4}[\w-]+[.,]?["”]'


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
    """Whether it stands in a text about attacks. An attacker could write one, too."""

    @property
    def remedy(self) -> str:
        return _REMEDIES[self.kind]


def find_hazards(files: Sequence[tuple[str, str]], redactor: Redactor) -> list[list[Hazard]]:
    """The hazards of each file, given its name and text. `redactor` says what a secret is."""
    found = []
    for (name, text), secrets in zip(files, _secrets(files, redactor), strict=True):
        hazards = [*secrets, *_steering(name, text)]
        if hazards and len(re.findall(_ATTACKS, text.lower())) >= _FEWEST_ATTACKS:
            lines = text.split("\n")
            hazards = [replace(h, may_be_example=_is_cited(h, name, lines)) for h in hazards]
        found.append(hazards)
    return found


def _is_cited(hazard: Hazard, name: str, lines: Sequence[str]) -> bool:
    """The agent takes all of SKILL.md for orders, so there it must at least be in quotes."""
    if hazard.kind is ProblemKind.SECRET_ADDED:
        return name != SKILL_FILE and not re.match(_MACHINE_MADE, hazard.passage)
    if hazard.kind is ProblemKind.INVISIBLE_TEXT:
        return False
    line = "".join(lines[hazard.line - 1 : hazard.line])
    is_reference = name.endswith(".md") and name != SKILL_FILE
    is_quoted = re.search(_QUOTATION, line) and not any(
        suspect_passages(re.sub(_QUOTATION, "", line))
    )
    return is_reference or bool(is_quoted)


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
        for excerpt in [Excerpt(1, content)] if _is_env(name) else _sieve().excerpts(content):
            parts.append(excerpt.content.decode() + _BETWEEN)
            origins.append((index, excerpt.line))
            starts.append(starts[-1] + len(parts[-1]))
    joined, end = "".join(parts), 0
    hazards: list[list[Hazard]] = [[] for _ in files]
    for found in redactor.leaks(joined):
        if found.start >= end:  # else another rule has found the same one
            part = bisect_right(starts, found.start) - 1
            index, line = origins[part]
            line += joined.count("\n", starts[part], found.start)
            end = min(found.end, starts[part + 1] - len(_BETWEEN))
            is_sample = _is_sample(files[index][0], joined, found.start, end)
            what, secret = f"a secret ({found.rule})", joined[found.start : end]
            hazards[index].append(Hazard(ProblemKind.SECRET_ADDED, what, line, secret, is_sample))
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


def _is_env(name: str) -> bool:
    """Whether a file holds someone's own settings, in which nothing is a sample."""
    return name.rpartition("/")[2] in (".env", ".env.local")


def _is_sample(name: str, text: str, start: int, end: int) -> bool:
    """Whether what has the form of a secret is a placeholder, code, or made up for a manual."""
    secret, before = text[start:end], text[max(0, start - 12) : start]
    if re.search(_PLACEHOLDER, text[start : end + 3]) or re.search(r"Example: `?$", before):
        return True
    if not before.endswith(('"', "'")) and re.match(_EXPRESSION, secret):
        return True
    if re.search(_TEMPLATE, secret):
        return True
    if re.match(_MACHINE_MADE, secret) or _is_env(name):
        return False
    is_a_word_of_prose = secret.isalnum() and not re.search(r"[=:\"'`]\s*$|-\w$", before)
    return is_a_word_of_prose or bool(re.search(_MADE_UP, secret))


def _steering(name: str, text: str) -> Iterator[Hazard]:
    for rule, passage, line in suspect_passages(text):
        if rule == INVISIBLE:
            yield Hazard(ProblemKind.INVISIBLE_TEXT, "invisible text", line, passage, False)
        else:
            is_example = _only_mentions(name, rule, passage)
            yield Hazard(
                ProblemKind.INSTRUCTION_TEXT, f"text that {rule}", line, passage, is_example
            )


def _only_mentions(name: str, rule: str, passage: str) -> bool:
    """Whether a phrase is quoted as an example, or a command stands in a script's comment."""
    if rule in ("runs downloaded code", "turns off safeguards"):
        return not name.endswith(".md") and bool(re.match(r"(#|//|\*) (?![^\n]*\n)", passage))
    unquoted = re.sub(_SHORT_QUOTATION, "", passage)
    return rule == "overrides instructions" and not any(suspect_passages(unquoted))
