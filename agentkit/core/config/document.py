"""One config file, parsed and checked, with the line of each thing that is wrong in it."""

from __future__ import annotations

import difflib
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Literal, TypeVar

import yaml
from pydantic import ValidationError

from agentkit.core.config.schema import VERSION, Decisions, Section
from agentkit.core.config.sources import INVALID, Source
from agentkit.core.files import shorten
from agentkit.core.records import problems
from agentkit.core.yamltext import YamlError, compose_yaml, load_yaml
from agentkit.sdk.errors import AkError, Notice
from agentkit.sdk.text import one_line

Key = tuple[str, ...]
Severity = Literal["error", "warning"]
SectionT = TypeVar("SectionT", bound=Section)


@dataclass(frozen=True)
class Mistake:
    """Something wrong in a file. It names the key, never the value."""

    severity: Severity
    line: int
    path: str
    """The dotted key; empty where the whole file is at fault."""
    message: str

    def located(self, file: str) -> str:
        key = f" {self.path}:" if self.path else ""
        return f"{shorten(file)}:{self.line}:{key} {self.message}."


class ConfigUnreadableError(AkError):
    """A file of which no part can be relied on."""

    def __init__(self, source: Source, finding: Mistake, remedy: str = "Correct it.") -> None:
        super().__init__(INVALID, finding.located(source.path), remedy=remedy)
        self.finding = finding


class ConfigDocument:
    """A config file's values. An absent file has none.

    Sections are checked one by one, so that a fault in one does not switch off the others.
    """

    def __init__(self, source: Source, text: str | None) -> None:
        self.source = source
        self._lines: dict[Key, int] = {}
        self._repeated: list[Key] = []
        try:
            values = load_yaml(text or "")
            self._index(compose_yaml(text or ""), ())
        except YamlError as error:
            problem = str(error).removesuffix(f" (line {error.line})")
            if re.search(r"(?m)^ *\t", text or ""):
                problem += "; a line is indented with a tab, where YAML needs spaces"
            raise ConfigUnreadableError(
                source, Mistake("error", error.line or 1, "", problem)
            ) from None
        if not isinstance(values, dict | None):
            raise ConfigUnreadableError(
                source, self.finding((), "should hold sections of keys and values")
            )
        self.values: Mapping[object, object] = values or {}
        self._check_version()

    @classmethod
    def read(cls, source: Source) -> ConfigDocument:
        return cls(source, source.text())

    def section(self, model: type[SectionT]) -> SectionT:
        """The section, less what a project has no say in. Raises AkError if it is invalid."""
        for finding in self.findings(model):
            if finding.severity == "error":
                remedy = "Correct it; `ak config prefs validate` lists every fault."
                raise AkError(INVALID, finding.located(self.source.path), remedy=remedy)
        return model.model_validate(self._heeded(model)[0])

    def warnings(self, model: type[Section]) -> Iterator[Notice]:
        for finding in self._heeded(model)[1]:
            yield Notice("config.project_ignored", finding.located(self.source.path))

    def findings(self, model: type[Section]) -> Iterator[Mistake]:
        for name in map(str, self.values):
            if name != model.name and resembles(name, model.name):
                yield self.finding((name,), f"is not read; the section is spelt `{model.name}:`")
        for key in self._repeated:
            if key[0] == model.name:
                yield self.finding(key, "is set twice")
        heeded, ignored = self._heeded(model)
        yield from ignored
        try:
            section = model.model_validate(heeded)
        except ValidationError as error:
            for details, problem in zip(error.errors(), problems(error), strict=True):
                key = (model.name, *(str(step) for step in details["loc"] if step != "[key]"))
                yield self.finding(key, problem.partition(": ")[2] or problem)
            return
        if isinstance(section, Decisions) and section.enabled and not section.provider:
            yield self.finding(
                (model.name, "enabled"), "needs semantic_decision.provider to be set"
            )

    def get(self, key: Key) -> object:
        """The value as written, or None."""
        value: object = self.values
        for step in key:
            value = value.get(step) if isinstance(value, Mapping) else None
        return value

    def has(self, key: Key) -> bool:
        parent = self.get(key[:-1])
        return isinstance(parent, Mapping) and key[-1] in parent

    def finding(self, key: Key, message: str, severity: Severity = "error") -> Mistake:
        dotted = ".".join(one_line(step, 64) for step in key)
        return Mistake(severity, self._lines.get(key, 1), dotted, message)

    def _heeded(self, model: type[Section]) -> tuple[object, list[Mistake]]:
        """What counts of a section, and a warning for each of a project's attempts to widen."""
        written = self.values.get(model.name)
        if not isinstance(written, dict):
            return {} if written is None else written, []
        heeded = {name: value for name, value in written.items() if value is not None}
        if self.source.scope == "user":
            return heeded, []
        ignored: list[Key] = []
        for name in [name for name in heeded if name in model.model_fields]:
            value = heeded[name]
            if name not in model.narrowing or value is True:
                del heeded[name]
                ignored.append((name,))
            elif isinstance(value, dict) and value:
                ignored += [(name, str(entry)) for entry in value if value[entry] is True]
                heeded[name] = {k: v for k, v in value.items() if v is not True} or None
        message = "ignored, as a project can only turn off what the user has allowed"
        return heeded, [self.finding((model.name, *key), message, "warning") for key in ignored]

    def _index(self, node: yaml.Node | None, parent: Key) -> None:
        if not isinstance(node, yaml.MappingNode):
            return
        for name, value in node.value:
            key = (*parent, str(name.value))
            if key in self._lines:
                self._repeated.append(key)
            self._lines[key] = name.start_mark.line + 1
            self._index(value, key)

    def _check_version(self) -> None:
        version = self.values.get("version", VERSION)
        if type(version) is not int or version < 1:
            raise ConfigUnreadableError(
                self.source, self.finding(("version",), f"should be {VERSION}")
            )
        if version > VERSION:
            message = f"is newer than {VERSION}, the format that this release reads"
            raise ConfigUnreadableError(
                self.source, self.finding(("version",), message), "Upgrade ak."
            )


def resembles(name: str, meant: str) -> bool:
    """Catches `semanticDecision`, a typing slip, and a dotted key written as one."""
    return bool(difflib.get_close_matches(name[:64].partition(".")[0].lower(), [meant], 1, 0.9))
