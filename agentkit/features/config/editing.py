"""Changing one key in a config file's text, and nothing else.

Only the lines of the key's own section are ever rewritten. The result is read back and
compared with what was meant, so YAML that is too clever to edit is refused, never damaged.
"""

import io
import re
from collections.abc import Callable, Mapping

import yaml
from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap
from ruamel.yaml.error import YAMLError
from ruamel.yaml.scalarstring import DoubleQuotedScalarString

from agentkit.core.config.document import Key
from agentkit.core.config.schema import Value
from agentkit.core.yamltext import YamlError, compose_yaml, load_yaml

_TOO_CLEVER = "it repeats a key, shares a YAML anchor, or is laid out in an unusual way"


class UneditableError(Exception):
    """The change would lose or disturb something else in the file. Its text says what."""


def with_value(text: str, key: Key, value: Value) -> str:
    def put(mapping: CommentedMap) -> None:
        for step in key[:-1]:
            if mapping.get(step) is None:
                mapping[step] = CommentedMap()
            elif not isinstance(mapping[step], dict):
                raise UneditableError(f"`{step}` should hold keys and values")
            mapping = mapping[step]
        # ruamel writes YAML 1.2, which leaves `no` bare; we read 1.1, where that is a boolean.
        quote = isinstance(value, str) and yaml.safe_dump(value).startswith("'")
        mapping[key[-1]] = DoubleQuotedScalarString(str(value)) if quote else value

    return _verified(_rewrite(text, key[0], put), _set(load_yaml(text), key, value))


def without(text: str, key: Key) -> str:
    """Remove a key that is there, and each section that this leaves empty."""
    values = load_yaml(text)
    while len(key) > 1 and len(_at(values, key[:-1])) == 1:
        key = key[:-1]
    remaining = {name: value for name, value in _at(values, key[:-1]).items() if name != key[-1]}
    span = _span(compose_yaml(text), key)
    if span is None:
        edited = _rewrite(text, key[0], lambda mapping: _at(mapping, key[:-1]).pop(key[-1], None))
    else:
        # ruamel would take along the comments that follow the key, which belong to the next.
        lines = enumerate(text.splitlines(keepends=True))
        edited = "".join(line for n, line in lines if n not in span or line.lstrip()[:1] == "#")
    return _verified(edited, _set(values, key[:-1], remaining))


def _rewrite(text: str, section: str, change: Callable[[CommentedMap], object]) -> str:
    """Pass one section through ruamel, which keeps its comments, order and quotes."""
    newline = "\r\n" if "\r\n" in text else "\n"
    lines = (text if text.endswith("\n") or not text else text + newline).splitlines(keepends=True)
    root = compose_yaml(text)
    if isinstance(root, yaml.MappingNode) and root.flow_style:
        span = range(root.start_mark.line, len(lines))
    else:
        span = _span(root, (section,)) or range(len(lines), len(lines))
    old = lines[span.start : span.stop]
    editor = YAML()
    editor.preserve_quotes, editor.width = True, 4096
    indents = (len(line) - len(line.lstrip()) for line in old if line.strip()[:1] not in "#")
    editor.indent(mapping=next(filter(None, indents), 2))
    new = io.StringIO(newline=newline)
    try:
        mapping = editor.load("".join(old).replace("\r\n", "\n")) or CommentedMap()
        change(mapping)
        editor.dump(mapping, new)
    except YAMLError:
        raise UneditableError(_TOO_CLEVER) from None
    if any(each not in new.getvalue() for each in re.findall(r"(?<!\S)#.*\S", "".join(old))):
        raise UneditableError("a comment inside braces would be lost")
    return "".join([*lines[: span.start], new.getvalue(), *lines[span.stop :]])


def _span(node: yaml.Node | None, key: Key) -> range | None:
    """The lines of a key and its value. None if it is absent, or shares them inside braces."""
    if isinstance(node, yaml.MappingNode) and not node.flow_style:
        for name, value in node.value:
            if name.value == key[0] and len(key) > 1:
                return _span(value, key[1:])
            if name.value == key[0]:
                return range(name.start_mark.line, max(_end(name), _end(value)))
    return None


def _end(node: yaml.Node) -> int:
    """The line after a node's last value. A block's own mark lies past the comments below it."""
    if isinstance(node, yaml.MappingNode) and not node.flow_style:
        return max(map(_end, node.value[-1]))
    if isinstance(node, yaml.SequenceNode) and not node.flow_style:
        return _end(node.value[-1])
    return int(node.end_mark.line + bool(node.end_mark.column))


def _at(values: object, key: Key) -> dict[object, object]:
    mapping = values if isinstance(values, dict) else {}
    return _at(mapping.get(key[0]), key[1:]) if key else mapping


def _set(values: object, key: Key, value: object) -> object:
    if not key:
        return value
    mapping = values if isinstance(values, Mapping) else {}
    return {**mapping, key[0]: _set(mapping.get(key[0]), key[1:], value)}


def _verified(text: str, meant: object) -> str:
    try:
        if (load_yaml(text) or {}) == meant:
            return text
    except YamlError:
        pass
    raise UneditableError(_TOO_CLEVER)
