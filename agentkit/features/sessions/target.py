"""The Skill under examination, how a transcript refers to it, and which words it shares."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from enum import IntEnum, StrEnum
from functools import cached_property, lru_cache

from agentkit.core.catalog.identity import KIT_PREFIX, canonical_alias, parse_reference
from agentkit.sdk.evidence import Event, HostNote, SkillUse, Subagent, ToolRun, Topic, UserWords
from agentkit.sdk.files import read_regular, with_slashes
from agentkit.sdk.skills import Skill
from agentkit.sdk.terms import is_linking, stems_of, words_of

FEWEST_TERMS = 2
"""Fewer, as in "push" or "ship it", do not describe a task."""
_FILLER = ("like", "skill", "skills")
# Words that answer the agent or point back at its work.
_REACTIONS = frozenset(
    "again but instead it no nope not still stop that this wait wrong you your".split()  # noqa: SIM905
)
_TRANSITIONS = frozenset(
    """
    alright also and but cool good great hmm how nice no now ok okay so thanks then what why yeah
    yes
    """.split()  # noqa: SIM905
)
# The opening of a message says what it is about; the rest of a long one is mostly a paste.
OPENING = 1000
# A longer message is not half made of a description's words.
_LONGEST_REQUEST = 300
_UNSPACED = "[\u3040-\u30ff\u3400-\u9fff]"
_SKILL = "skill|技能|スキル|스킬"
_NAME_CUES = (*_SKILL.split("|"), "invoke", "habilidad", "năng")
_COMMAND_MARK = re.compile(r"[/$](?<!\S.)")
_SPOKEN_OF = re.compile(
    rf"([\w:.-]+)[`\"']? ?(?:{_SKILL})|(?:(?:skill|invoke|habilidad|kỹ năng) [`\"']?|(?<!\S)[/$])"
    r"(?=([\w:-]+))",
    re.ASCII,
)
# What stands before the name of a Skill that the user asks for, and of one that they rule out.
_ASKING = re.compile(
    r"(?:(?<!\bi )(?<!\bwe )\b(?:used?|using|run|invoked?|call|try|load|with|for|dùng|usa|usado)"
    r"(?: (?:the|my|our|your|la|skill))* |用 ?)$"
)
_REFUSING = re.compile(
    r"(?<!why )\b(?:don['’]?t|do not|never|stop|without|not|skip|instead of|đừng)"
    r"(?: (?:use|using|run|invoke|call|dùng|the|that|with))* $"
)
_LARGEST_SKILL = 4 << 20
_COMMAND = re.compile(r"(?:^|[;&|(])\s*((?!cd |echo )[\w./-]+ [a-z][\w./:-]*)", re.MULTILINE)


class Basis(StrEnum):
    """Why an item is about the Skill: it was used, or it was missed."""

    INVOKING_TURN = "used.invoking_turn"
    FOLLOW_UP = "used.follow_up"
    TOUCHED_FILES = "used.touched_files"
    LATER_TURN = "used.later_turn"
    """Only in stored evidence, whose item is then `weak`."""
    COMPLAINT = "used.named_in_complaint"
    NAMED_BY_USER = "missed.named_by_user"
    INVOKED_BY_HAND = "missed.invoked_by_hand"
    ROUTES_TO_SKILL = "missed.routes_to_skill"

    @property
    def is_miss(self) -> bool:
        return self.startswith("missed.")

    @property
    def is_own_work(self) -> bool:
        return self in (Basis.INVOKING_TURN, Basis.FOLLOW_UP)


class Mention(IntEnum):
    """How the user speaks of a Skill."""

    NONE = 0
    ASKED = 1
    """As in "use the pdf skill"."""
    REFUSED = 2
    """As in "don't use the pdf skill"."""
    NAMED = 3
    """As in "the pdf skill drops the last page"."""


class Target:
    """A Skill's names, with its description, instructions and files where it has a base.

    With `any_plugin`, a Skill of that name counts whichever host plugin it came with.
    """

    def __init__(
        self,
        name: str,
        *,
        fork: str | None = None,
        about: str = "",
        instructions: str = "",
        files: Iterable[str] = (),
        path: str = "",
        any_plugin: bool = False,
    ) -> None:
        self.name, self.instructions, self.path = name, instructions, path
        self._any_plugin, self._described = any_plugin, bool(about)
        self._names = {canonical_alias(each).replace("/", ":") for each in (name, fork) if each}
        self._short = set(map(without_plugin, self._names))
        self.name_terms = terms(" ".join(self._short))
        self.terms = self.name_terms | terms(about)
        self._starts = [term[:-1] or term for term in self.terms]
        self._unsorted_files = files
        self._pieces = [_parts(each) for each in self._short]

    @classmethod
    def from_skill(cls, skill: Skill) -> Target:
        """A Skill that a host has installed."""
        text = ""
        with suppress(OSError):
            text = read_regular(skill.path, _LARGEST_SKILL).decode("utf-8-sig", "replace")
        paths = (os.path.join(up, n) for up, _, names in os.walk(skill.location) for n in names)
        return cls(
            skill.command,
            fork=skill.fork_of,
            about=skill.description,
            instructions=text,
            files=(with_slashes(os.path.relpath(path, skill.location)) for path in paths),
            path=skill.path,
        )

    @classmethod
    def from_reference(cls, reference: str) -> Target:
        """A Skill of which only the name is known."""
        if bare := re.fullmatch("[/$]?([^/@]+)", reference):  # a host takes any name
            return cls(canonical_alias(bare[1]), any_plugin=True)
        named = parse_reference(reference)
        publisher, _, name = named.identity.partition("/")
        prefix = KIT_PREFIX if publisher == "@agentkit" else ""
        return cls(named.alias or prefix + name, any_plugin=True)

    def shown_in(self, events: Iterable[Event]) -> bool:
        """Whether the Skill is invoked, mentioned or perhaps wanted, or its files are touched."""
        for event in events:
            if type(event) is ToolRun:
                shown = self.touched_by(event.target)
            elif type(event) is UserWords:
                wanted = self._described and (self.describes(event.text) or is_foreign(event.text))
                shown = wanted or bool(self.mention_in(event.text))
            elif type(event) is Subagent:
                shown = bool(event.name)  # it may start with the Skill
            elif type(event) is HostNote:
                shown = event.topic is Topic.ACTIVE_SKILL and self.is_named(event.text)
            else:
                shown = type(event) is SkillUse and self.is_named(event.name)
            if shown:
                return True
        return False

    def is_named(self, name: str) -> bool:
        """Whether an invocation is of this Skill. The host lets `x` stand for `plugin:x`."""
        name = canonical_alias(name).replace("/", ":")
        if name in self._names or name in self._short:
            return True
        return self._any_plugin and canonical_alias(name.partition(":")[2]) in self._names

    def meant_among(self, names: Iterable[str]) -> set[str]:
        """Its own name if that is there. Else any that stands for it, as `plugin:x` for `x`."""
        named = set(filter(self.is_named, set(names)))
        return named & {self.name.lower()} or named

    def mention_in(self, text: str) -> Mention:
        """Whether and how the user speaks of the Skill itself, and not only of its subject."""
        text = text[:OPENING].casefold()
        # Every message comes through here, and the pattern is slow to compile and to search for.
        possible = any(all(map(text.__contains__, pieces)) for pieces in self._pieces)
        found = self._mention.search(text) if possible else None
        if found is None:
            return Mention.NONE
        before = text[max(0, found.start() - 60) : found.start()]
        if _REFUSING.search(before):
            return Mention.REFUSED
        command = not before and text[0] in "/$" and not text.startswith(" is ", found.end())
        asks = command or found["verb"] or _ASKING.search(before)
        return Mention.ASKED if asks else Mention.NAMED

    def describes(self, request: str) -> bool:
        """Whether the Skill's name and description hold half of a request's terms, and three."""
        lower = request.lower() if len(request) <= _LONGEST_REQUEST else ""
        if sum(map(lower.__contains__, self._starts)) < FEWEST_TERMS:
            return False  # every message comes through here, and stemming is slow
        wanted = terms(request)
        shared = len(wanted & self.terms)
        named = len(self.name_terms) >= FEWEST_TERMS and self.name_terms <= wanted
        return (shared > FEWEST_TERMS or named) and 2 * shared >= len(wanted)

    def touched_by(self, target: str) -> bool:
        """Whether a command or a path reaches into the Skill's folder."""
        return "skills" in target and self._folder.search(target) is not None

    def file_in(self, target: str, output: str) -> str | None:
        """The file of the Skill's own tree that a tool ran, or complained about."""
        for text in filter(self.touched_by, (target, output) if self._files else ()):
            text = text.replace("\\", "/")
            for folder in self._folder.finditer(text):
                for path in self._files:
                    if text.startswith(f"/{path}", folder.end()):
                        return path
        # A Skill's instructions often give its scripts relative to its folder.
        arguments = {word.strip("\"'").removeprefix("./") for word in target.split()}
        return next((path for path in self._files if "/" in path and path in arguments), None)

    @cached_property
    def _files(self) -> list[str]:
        return sorted(self._unsorted_files, key=lambda path: (-len(path), path))

    @cached_property
    def _folder(self) -> re.Pattern[str]:
        short = "|".join(map(re.escape, sorted(self._short)))
        return re.compile(rf"skills[/\\](?:{short})(?![\w.-])", re.IGNORECASE)

    @cached_property
    def _mention(self) -> re.Pattern[str]:
        """`/pdf`, `$pdf`, "the pdf skill", "invoke pdf" and `pdf-forms`, but not a bare "pdf"."""
        names = sorted(self._names | self._short)
        loose = "|".join("[-_: ]".join(map(re.escape, _parts(each))) for each in names)
        name = rf"[`\"']?(?:{loose})[`\"']?"
        forms = [
            rf"[/$](?:{loose})",
            rf"{name} ?(?:{_SKILL})",
            rf"(?:skill|habilidad|kỹ năng) {name}",
            rf"(?P<verb>invoked? {name}"
            rf"|(?:use|used|using|dùng) {name}(?= (?:for|instead|here|to)\b|\W*$|[.,!?]))",
            *(re.escape(each) for each in names if re.search("[-:]", each)),
        ]
        return re.compile(rf"(?<![\w/.-])(?:{'|'.join(forms)})(?![\w/-]|\.\w)", re.ASCII)


def without_plugin(name: str) -> str:
    """`review` for `team:review`."""
    return name.rpartition(":")[2]


def _parts(name: str) -> list[str]:
    return re.split("[-_:]", name)


def spoken_of(text: str) -> set[str]:
    """The words that stand where the name of a Skill would."""
    text = text[:OPENING].casefold()
    if not (any(map(text.__contains__, _NAME_CUES)) or _COMMAND_MARK.search(text)):
        return set()  # every message comes through here, and the pattern is slow
    found = _SPOKEN_OF.findall(text)
    return {name for pair in found for name in pair if name and not is_linking(name)}


def is_given(command: str, instructions: str) -> bool:
    """Whether instructions name a program and subcommand of a command line, such as `gh api`."""
    return any(start in instructions for start in _COMMAND.findall(command.partition("<<")[0]))


def words(text: str) -> list[str]:
    """The words in order, without case or punctuation."""
    return words_of(text[:OPENING])


@lru_cache(maxsize=16)  # a message is asked about several times in a row
def terms(text: str) -> frozenset[str]:
    """The stems of the words that carry meaning; pairs of letters where words have no spaces."""
    return frozenset().union(*map(_terms_of_word, words(text)))


@lru_cache(maxsize=4096)
def _terms_of_word(word: str) -> list[str]:
    if not word.isascii() and re.search(_UNSPACED, word):
        return [word[at : at + 2] for at in range(len(word) - 1)]
    return [] if word in _FILLER or is_linking(word) else stems_of([word])


def is_foreign(text: str) -> bool:
    """Whether a short request is not in English. A router may match it by no shared word."""
    short = len(text) <= _LONGEST_REQUEST and not text.isascii()
    return short and any(not word.isascii() for word in words(text))


def stands_alone(text: str) -> bool:
    """Whether the text would make sense as the first words of a session."""
    return len(terms(text)) >= FEWEST_TERMS and _REACTIONS.isdisjoint(words(text))


def states_task(text: str) -> bool:
    """Whether a clause sets a task, and the text is no question or remark such as "ok, go on"."""
    clauses = map(terms, re.split("[,;，、]", text[:OPENING]))
    # A word that is written without spaces gives about two terms.
    enough = max(map(len, clauses)) > FEWEST_TERMS * (2 if re.search(_UNSPACED, text) else 1)
    return enough and not is_question(text) and words(text)[0] not in _TRANSITIONS


def is_command(text: str) -> bool:
    """Whether it opens with a slash command, and not with a path."""
    return bool(re.match(r"/[\w:-]+(?!\S)", text))


def is_question(text: str) -> bool:
    """Whether it asks something, other than politely for a thing to be done."""
    return "?" in text and not re.search(r"(?i)\b(?:(?:can|could|would) you|how do i)\b", text)


def overlap(first: frozenset[str], second: frozenset[str]) -> float:
    """The share of the smaller set that is in the other."""
    return len(first & second) / min(len(first), len(second)) if first and second else 0.0
