"""SKILL.md as people write it.

Frontmatter that a host loads is loaded here too, although much of it is not valid YAML.
Every scalar stays a string: `name: 404` and `name: yes` are names. Frontmatter that cannot be
read leaves a Skill AUTO, unless a line of it seems to set `disable-model-invocation`.
"""

import re
import textwrap
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple, TypeAlias

import yaml

from agentkit.core.yamltext import YamlBoundError, YamlError, compose_yaml
from agentkit.sdk.routing import SkillText
from agentkit.sdk.skills import Exposure
from agentkit.sdk.text import without_bom

Value: TypeAlias = "str | list[Value] | dict[str, Value]"

MAX_FRONTMATTER = 64 * 1024
_MODEL_KEY, _USER_KEY = "disable-model-invocation", "user-invocable"
_TRIGGER_KEYS = ("when_to_use", "when-to-use", "keywords", "tags", "triggers")
_HOST_TRUE = ("true", "yes", "on", "1")
_FALSE = ("false", "False", "FALSE")

_OPENING = re.compile(r"\s*---[ \t]*\n")
_CLOSING = re.compile(r"^---[ \t]*$\n?", re.MULTILINE)
_ENTRY = re.compile(r"""["']?([\w.-]+)["']?[ \t]*:(.*)""", re.DOTALL)
_ENTRY_START = re.compile(r"""\n(?=["']?[\w.-]+["']?[ \t]*:)""")
_EXPOSURE_LINE = re.compile(rf"""(?m)^["']?(?:{_MODEL_KEY}|{_USER_KEY})["']?[ \t]*:(.*)""")


class Document(NamedTuple):
    """A parsed SKILL.md."""

    fields: Mapping[str, Value]
    body: str
    exposure: Exposure = "AUTO"
    repaired: str = ""
    """Why a strict YAML parser rejects the frontmatter, if one does."""
    problem: str = ""
    """Why the frontmatter, and so the exposure, could not be read with certainty."""
    model_only: bool = False
    """Whether it is INTERNAL, yet the host's model may invoke it."""

    def text(self, key: str) -> str:
        """A field as text; empty if it is absent."""
        return " ".join(strings(self.fields.get(key, ""))).strip()

    @property
    def description(self) -> str:
        """As the host has it: the field, else the body's first paragraph."""
        return self.text("description") or _first_paragraph(self.body)

    @property
    def metadata(self) -> Mapping[str, Value]:
        metadata = self.fields.get("metadata")
        return metadata if isinstance(metadata, dict) else {}

    @property
    def fork_of(self) -> str:
        return "".join(strings(self.metadata.get("fork-of", ""))).lower()

    @property
    def tools(self) -> tuple[str, ...]:
        """What `allowed-tools` grants, written with spaces, commas or as a list."""
        return tuple(re.findall(r"[^\s,()\[\]]+(?:\([^()]*\))?", self.text("allowed-tools")))

    @property
    def triggers(self) -> tuple[str, ...]:
        return tuple(
            trigger
            for fields in (self.fields, self.metadata)
            for key in _TRIGGER_KEYS
            for trigger in strings(fields.get(key, []))
            if trigger
        )

    @property
    def facts(self) -> dict[str, Any]:
        """The fields of `Skill` that the text decides."""
        return {
            "exposure": self.exposure,
            "name": self.text("name"),
            "description": self.description,
            "when_to_use": self.text("when_to_use"),
            "tools": self.tools,
            "runs_commands": bool(self.fields.get("hooks") or shell_lines(self.body)),
            "model_only": self.model_only,
            "fork_of": self.fork_of,
        }

    def words(self, alias: str) -> SkillText:
        """What scorers are given."""
        return SkillText(alias, self.description, self.triggers, self.body)


def parse_skill(content: bytes | str) -> Document:
    """Parse a SKILL.md. Never raises: what cannot be read is named in `problem`."""
    text = content.decode(errors="replace") if isinstance(content, bytes) else content
    text = without_bom(re.sub(r"\r\n?", "\n", text) if "\r" in text else text)
    opening = _OPENING.match(text)
    if not opening:
        return Document({}, text)
    closing = _CLOSING.search(text, opening.end())
    if not closing:
        return _unreadable(text, text, "its frontmatter has no closing ---")
    # The blank line stands for the opening fence, so that an error's line is the file's.
    head, body = "\n" + text[opening.end() : closing.start()], text[closing.end() :]
    if len(head) > MAX_FRONTMATTER:
        return _unreadable(head, body, "its frontmatter is larger than 64 KiB")
    try:
        node = compose_yaml(head)
    except YamlError as error:
        return _repaired(head, body, error)
    if node is None:
        return Document({}, body)
    if not isinstance(node, yaml.MappingNode):
        return _repaired(head, body, YamlError("not a list of `key: value` lines"))
    return _document(node.value, head, body)


def shell_lines(body: str) -> list[str]:
    """The commands that the host runs when it loads this body."""
    inline = re.findall(r"(?<!\S)!`([^`]+)`", body) if "!`" in body else []
    fenced = re.findall(r"(?s)```!(.*?)(?:```|\Z)", body) if "```!" in body else []
    return [command.strip() for command in inline + fenced]


def strings(value: Value) -> Iterator[str]:
    """Every string in a value, a mapping's keys included."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, list):
        for item in value:
            yield from strings(item)
    else:
        for key, item in value.items():
            yield key
            yield from strings(item)


_Pairs = list[tuple[yaml.Node, yaml.Node]]


def _document(pairs: _Pairs, head: str, body: str) -> Document:
    """Exposure is read from the nodes, since a repeated key or a quoted `false` counts."""
    keys = [key.value for key, _ in pairs]
    scalars = [(key.value, node) for key, node in pairs if isinstance(node, yaml.ScalarNode)]
    exposure: Exposure = "AUTO"
    if any(key == _MODEL_KEY and node.value.strip().lower() in _HOST_TRUE for key, node in scalars):
        exposure = "EXPLICIT"
    elif "<<" in keys:
        exposure = _cautious_exposure(head)  # the host merges that mapping's keys into these
    indirect = any(rest.lstrip()[:1] in ("!", "&", "*") for rest in _EXPOSURE_LINE.findall(head))
    if indirect or keys.count(_MODEL_KEY) > 1 or keys.count(_USER_KEY) > 1:
        problem = "an invocation setting is repeated, or has a tag, anchor or alias"
        return Document(_fields(pairs), body, exposure, problem=problem)
    if any(key == _USER_KEY and not node.style and node.value in _FALSE for key, node in scalars):
        model_only = _cautious_exposure(head) == exposure == "AUTO"
        return Document(_fields(pairs), body, "INTERNAL", model_only=model_only)
    return Document(_fields(pairs), body, exposure)


def _fields(pairs: _Pairs) -> dict[str, Value]:
    return {key.value: _value(node) for key, node in pairs if isinstance(key.value, str)}


def _value(node: yaml.Node) -> Value:
    if isinstance(node, yaml.MappingNode):
        return _fields(node.value)
    if isinstance(node, yaml.SequenceNode):
        return [_value(item) for item in node.value]
    return "" if node.tag.endswith(":null") else str(node.value)


def _repaired(head: str, body: str, error: YamlError) -> Document:
    """Read each top-level entry by itself, and take one that is not YAML as plain text."""
    pairs: _Pairs = []
    certain = not isinstance(error, YamlBoundError)
    for entry in _ENTRY_START.split(textwrap.dedent(head.expandtabs(2))):
        try:
            node = compose_yaml(entry)
        except YamlError:
            node = yaml.ScalarNode("", entry)
        if isinstance(node, yaml.MappingNode):
            pairs += node.value
        elif named := _ENTRY.match(entry):
            value = " ".join(named[2].split())
            certain &= not _is_cut_short(value) and named[1] not in (_MODEL_KEY, _USER_KEY)
            pairs.append((yaml.ScalarNode("", named[1]), yaml.ScalarNode("", _unquoted(value))))
        else:
            certain &= node is None
    document = _document(pairs, head, body)._replace(repaired=str(error))
    # The host's repair is not published, so it may find the setting where ours does not.
    if document.exposure == "AUTO" and _cautious_exposure(head) == "EXPLICIT":
        document, certain = document._replace(exposure="EXPLICIT"), False
    return document if certain else document._replace(problem=f"its frontmatter is {error}")


def _is_cut_short(value: str) -> bool:
    closer = {"[": "]", "{": "}", '"': '"', "'": "'"}.get(value[:1])
    return closer is not None and closer not in value[1:]


def _unquoted(value: str) -> str:
    return value[1:-1] if value[:1] in ("'", '"') and value.endswith(value[0]) else value


def _unreadable(head: str, body: str, problem: str) -> Document:
    return Document({}, body, _cautious_exposure(head), problem, problem)


def _cautious_exposure(head: str) -> Exposure:
    """In text that is not YAML, a line that seems to forbid inference forbids it."""
    forbidding = (
        rf"""(?im)(?:^|[{{,])[ \t"']*{_MODEL_KEY}[ \t"']*:[\s"']*({"|".join(_HOST_TRUE)})\b"""
    )
    return "EXPLICIT" if re.search(forbidding, head) else "AUTO"


def _first_paragraph(body: str) -> str:
    """Headings and rules aside, unless there is nothing else."""
    opening = body[:4096]
    prose = re.sub(r"(?m)^(#|---).*", "", opening).strip() or opening.strip().lstrip("# ")
    return " ".join(re.split(r"\n\s*\n", prose, maxsplit=1)[0].split())[:1024]
