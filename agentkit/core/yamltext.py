"""YAML from outside, read within bounds."""

import yaml

MAX_DEPTH = 32
MAX_NODES = 50_000
MAX_GROWTH = 16
"""How many times its own length a text's aliases may repeat. This stops an alias bomb."""
_MOST_REPEATED = 256 * 1024

_Loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


class _DecimalsAsText(_Loader):  # type: ignore[valid-type,misc]
    pass


_DecimalsAsText.add_constructor("tag:yaml.org,2002:float", yaml.SafeLoader.construct_yaml_str)


class YamlError(ValueError):
    """Text that is not YAML, or is past a bound. The message never quotes the text."""

    def __init__(self, problem: str, line: int | None = None) -> None:
        super().__init__(f"{problem} (line {line})" if line else problem)
        self.line = line


class YamlBoundError(YamlError):
    """YAML that is too large, is nested too deep, or expands too far."""


def load_yaml(text: str, *, decimals_as_text: bool = False) -> object:
    """The document's value, typed as PyYAML types it. As a number, version 1.10 would be 1.1."""
    _check_bounds(text)
    try:
        return yaml.load(text, _DecimalsAsText if decimals_as_text else _Loader)
    except (yaml.YAMLError, ValueError, LookupError, AttributeError) as error:
        # PyYAML lets the errors of a mistyped scalar (`!!bool x`, `2027-13-45`) through.
        raise _invalid(error) from None


def compose_yaml(text: str) -> yaml.Node | None:
    """The document as nodes, which keep each scalar's spelling, quoting and line."""
    # Each level opens with one of these marks and each alias with a star, so most need no walk.
    if sum(map(text.count, "[{-?:")) > MAX_DEPTH or len(text) > MAX_NODES / 4 or "*" in text:
        _check_bounds(text)
    try:
        node: yaml.Node | None = yaml.compose(text, _Loader)
    except (yaml.YAMLError, UnicodeError) as error:
        raise _invalid(error) from None
    return node


def _check_bounds(text: str) -> None:
    """Walk the events first: composing recurses, and a deep document would overflow the stack."""
    allowance = min(MAX_GROWTH * len(text), _MOST_REPEATED)
    sizes: dict[str | None, int] = {}
    opened: list[tuple[str | None, int]] = []
    nodes = written = repeated = 0
    try:
        for event in yaml.parse(text, _Loader):
            nodes += isinstance(event, yaml.NodeEvent)
            if isinstance(event, yaml.ScalarEvent):
                sizes[event.anchor] = size = 1 + len(event.value)
                written += size
            elif isinstance(event, yaml.AliasEvent):
                repeated += sizes.get(event.anchor, 0)
            elif isinstance(event, yaml.CollectionStartEvent):
                opened.append((event.anchor, written + repeated))
                # An alias inside its own anchor never ends.
                sizes[event.anchor] = allowance + 1
                written += 1
            elif isinstance(event, yaml.CollectionEndEvent):
                anchor, before = opened.pop()
                sizes[anchor] = written + repeated - before
            if len(opened) > MAX_DEPTH:
                raise YamlBoundError(f"YAML nested deeper than {MAX_DEPTH} levels")
            if nodes > MAX_NODES:
                raise YamlBoundError(f"YAML with more than {MAX_NODES:,} values")
            if repeated > allowance:
                raise YamlBoundError("YAML that expands too far through its aliases")
    except (yaml.YAMLError, UnicodeError) as error:
        raise _invalid(error) from None


def _invalid(error: Exception) -> YamlError:
    mark = getattr(error, "problem_mark", None)
    return YamlError("invalid YAML", mark.line + 1 if mark else None)
