"""The Skill under examination, how a transcript refers to it, and which words it shares."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import cached_property, lru_cache

from agentkit.core.catalog.identity import KIT_PREFIX, canonical_alias, parse_reference
from agentkit.sdk.evidence import Event, Interruption, SkillUse, ToolRun, UserWords
from agentkit.sdk.terms import is_linking, stems_of, words_of

FEWEST_TERMS = 2
"""Fewer, as in "push" or "ship it", do not describe a task."""

# Words of any request, whatever it is for.
_FILLER = ("like", "skill", "skills")
# Words that answer the agent or point back at its work.
_REACTIONS = frozenset(
    "again but instead it no nope not still stop that this wait wrong you your".split()  # noqa: SIM905
)
# The opening of a message says what it is about; the rest of a long one is mostly a paste.
_OPENING = 1000


def words(text: str) -> list[str]:
    """The words in order, without case or punctuation."""
    return words_of(text[:_OPENING])


@lru_cache(maxsize=16)  # a message is asked about several times in a row
def terms(text: str) -> frozenset[str]:
    """The stems of the words that carry meaning."""
    return frozenset(filter(None, map(_term, words(text))))


@lru_cache(maxsize=4096)
def _term(word: str) -> str:
    return "" if word in _FILLER or is_linking(word) else stems_of([word])[0]


def stands_alone(text: str) -> bool:
    """Whether the text would make sense as the first words of a session."""
    return len(terms(text)) >= FEWEST_TERMS and _REACTIONS.isdisjoint(words(text))


def overlap(first: frozenset[str], second: frozenset[str]) -> float:
    """The share of the smaller set that is in the other."""
    return len(first & second) / min(len(first), len(second)) if first and second else 0.0


_REFUSAL = re.compile(
    r"(?<!why )\b(?:don['’]?t|do not|never|stop|without|not|skip|instead of|đừng)"
    r"(?: (?:use|using|run|invoke|call|dùng|the|that|with))* $"
)
# A mention opens at most this far before the first word of the name: "kỹ năng `".
_LONGEST_LEAD = 12


class Target:
    """A Skill's names, with its description and files where it has a base.

    With `any_plugin`, a Skill of that name counts whichever host plugin it came with.
    """

    def __init__(
        self,
        name: str,
        *,
        fork: str | None = None,
        about: str = "",
        files: Iterable[str] = (),
        any_plugin: bool = False,
    ) -> None:
        self.name = name
        self._any_plugin = any_plugin
        self._names = {canonical_alias(each) for each in (name, fork) if each}
        self._short = {each.rpartition(":")[2] for each in self._names}
        self.name_terms = terms(" ".join(self._names))
        self.terms = self.name_terms | terms(about)
        self._files = sorted(files, key=lambda path: (-len(path), path))
        short = "|".join(map(re.escape, sorted(self._short)))
        self._folder = re.compile(rf"skills[/\\](?:{short})(?![\w.-])", re.IGNORECASE)
        self._ends = {(parts[0], parts[-1]) for parts in map(_parts, self._names | self._short)}

    @classmethod
    def from_reference(cls, reference: str) -> Target:
        """A Skill of which only the name is known."""
        named = parse_reference(reference)
        publisher, _, name = named.identity.partition("/")
        prefix = KIT_PREFIX if publisher == "@agentkit" else ""
        return cls(named.alias or prefix + name, any_plugin=True)

    def shown_in(self, events: Iterable[Event]) -> bool:
        """Whether the Skill is invoked or mentioned, or its files are touched."""
        for event in events:
            if type(event) is UserWords:
                if self._find(event.text):
                    return True
            elif type(event) is ToolRun or type(event) is Interruption:
                if self.touched_by(event.target):
                    return True
            elif type(event) is SkillUse and self.is_named(event.name):
                return True
        return False

    def is_named(self, name: str) -> bool:
        """Whether an invocation is of this Skill. The host lets `x` stand for `plugin:x`."""
        name = canonical_alias(name)
        if name in self._names or name in self._short:
            return True
        return self._any_plugin and canonical_alias(name.partition(":")[2]) in self._names

    def mentioned_in(self, text: str) -> bool:
        """Whether the user speaks of the Skill itself, and not only of its subject."""
        return self._find(text) is not None

    def asked_for_in(self, text: str) -> bool:
        """Whether the user mentions the Skill, other than to rule it out."""
        found = self._find(text)
        if found is None:
            return False
        return not _REFUSAL.search(found.string, max(0, found.start() - 60), found.start())

    def may_suit(self, request: str) -> bool:
        """Whether a request shares a term with the description, or may once it is translated."""
        return _foreign(request) or not self.terms.isdisjoint(terms(request))

    def may_describe(self, request: str) -> bool:
        """Whether half of a request is in the description, or may be once it is translated."""
        wanted = terms(request)
        shared = len(wanted & self.terms)
        return _foreign(request) or (shared >= FEWEST_TERMS and 2 * shared >= len(wanted))

    def touched_by(self, target: str) -> bool:
        """Whether a command or a path reaches into the Skill's folder."""
        return "skills" in target and self._folder.search(target) is not None

    def file_in(self, target: str, output: str) -> str | None:
        """The file of the Skill's own tree that a tool ran, or complained about."""
        for text in filter(self.touched_by, (target, output)):
            for folder in self._folder.finditer(text):
                for path in self._files:
                    if text.startswith(f"/{path}", folder.end()):
                        return path
        # A Skill's instructions often give its scripts relative to its folder.
        arguments = {word.strip("\"'").removeprefix("./") for word in target.split()}
        return next((path for path in self._files if "/" in path and path in arguments), None)

    def _find(self, text: str) -> re.Match[str] | None:
        text = text.casefold()
        # Every message comes through here, and the pattern is slow to compile and to search for.
        for first, last in self._ends:
            if first in text and last in text:
                start = min(text.find(word) for word, _ in self._ends if word in text)
                return self._mention.search(text, max(0, start - _LONGEST_LEAD))
        return None

    @cached_property
    def _mention(self) -> re.Pattern[str]:
        return _mention(self._names | self._short)


def _foreign(text: str) -> bool:
    return not text.isascii() and any(not word.isascii() for word in words(text))


def _parts(name: str) -> list[str]:
    return re.split("[-_:]", name)


def _mention(names: set[str]) -> re.Pattern[str]:
    """`/pdf`, `$pdf`, "the pdf skill", "invoke pdf" and `pdf-forms`, but not a bare "pdf"."""
    loose = "|".join("[-_: ]".join(map(re.escape, _parts(each))) for each in sorted(names))
    name = rf"[`\"']?(?:{loose})[`\"']?"
    forms = [
        rf"[/$](?:{loose})",
        rf"{name} skill",
        rf"(?:skill|invoke|invoked|kỹ năng) {name}",
        rf"(?:use|used|using|dùng) {name}(?= (?:for|instead|here|to)\b|\W*$|[.,!?])",
        *(re.escape(each) for each in sorted(names) if re.search("[-:]", each)),
    ]
    return re.compile(rf"(?<![\w/.-])(?:{'|'.join(forms)})(?![\w/-]|\.\w)")
