"""What makes a Skill's file unsafe: a secret, invisible text, or text that steers the agent."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from agentkit.core.hosts import DEFAULT_HOST, find_host
from agentkit.core.redaction import Redactor, load_redactor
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
_PLACEHOLDER = r"(?i)example|sample|placeholder|xxxxx|\.\.\.|…"
_EXPRESSION = r".*[(\[{]|\$?\w+(?:\.|->)[A-Za-z_][\w.>-]*$(?<![\w-]{24})"
"""What a program assigns to a variable named `token`, such as `line.tokens[0]`."""
_MACHINE_MADE = r"(?s)(?=.{20}).*[A-Za-z0-9]{16}"
_MADE_UP = r"(?i)p[a@4][s$]|p4|secret|token|key|test|admin|demo|123|^\D*$|^.{0,7}$"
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

    @property
    def remedy(self) -> str:
        return _REMEDIES[self.kind]


def find_hazards(name: str, text: str, redactor: Redactor) -> list[Hazard]:
    """The hazards in the text of a file with this name. `redactor` says what a secret is."""
    return [*_secrets(name, text, redactor), *_steering(name, text)]


def vet_skill(name: str, text: str, runtime: str = DEFAULT_HOST) -> tuple[Problem, ...]:
    """The problems of a Skill that is only this SKILL.md, by the rules of `ak skills check`."""
    path = f"/proposed/skills/{name}/{SKILL_FILE}"
    folder = Folder("/proposed", [path], {}, lambda _: text.encode(errors="replace"))
    problems = list(Survey(folder, find_host(runtime)).problems())
    for hazard in find_hazards(SKILL_FILE, text, load_redactor("secret")):
        if not hazard.is_example:
            message = f"{name}: line {hazard.line} holds {hazard.what}."
            problems.append(Problem(hazard.kind, message, hazard.remedy, (name,), (path,)))
    return worst_first(problems)


def _secrets(name: str, text: str, redactor: Redactor) -> Iterator[Hazard]:
    line, counted_to, end = 1, 0, 0
    for found in redactor.leaks(text):
        if found.start < end:  # another rule has found the same one
            continue
        line += text.count("\n", counted_to, found.start)
        counted_to, end = found.start, found.end
        secret, is_example = text[found.start : end], _is_sample(name, text, found.start, end)
        yield Hazard(ProblemKind.SECRET_ADDED, f"a secret ({found.rule})", line, secret, is_example)


def _is_sample(name: str, text: str, start: int, end: int) -> bool:
    """Whether what has the form of a secret is a placeholder, code, or made up for a manual."""
    secret, before = text[start:end], text[max(0, start - 8) : start]
    if re.search(_PLACEHOLDER, text[start : end + 3]):
        return True
    if not before.endswith(('"', "'")) and re.match(_EXPRESSION, secret):
        return True
    if re.match(_MACHINE_MADE, secret) or name.rpartition("/")[2] in (".env", ".env.local"):
        return False
    return bool(re.search(_MADE_UP, secret))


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
