"""The list of Skills that Claude Code shows its model: as a session recorded it, or by its rule.

Every name is listed. If the descriptions overrun the budget, they are added whole, the most used
Skills first and then in the list's order, passing over any that does not fit.
"""

from __future__ import annotations

import json
import os
import re
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress

from agentkit.hosts.claude_code.skills import read_settings, read_state
from agentkit.sdk.hosts import Disk, Host, Listing, dig
from agentkit.sdk.skills import Skill

_BUDGET_VARIABLE = "SLASH_COMMAND_TOOL_CHAR_BUDGET"
_OLDER_MODEL = r"claude-3|(opus|sonnet|haiku)-4(?!-([7-9]|\d\d)\b)"
"""These have 200,000 tokens of 4 characters; newer ones, and other makers', a million of 3."""
# The characters of the host's own entries, in 2.1.358. A Skill of the same name replaces one.
_ALWAYS_DESCRIBED = {
    "dataviz": 1447,
    "update-config": 707,
    "keybindings-help": 248,
    "code-review": 1075,
    "simplify": 188,
    "fewer-permission-prompts": 191,
    "loop": 344,
    "claude-api": 1186,
    "workflow-authoring": 252,
    "run": 368,
    "plugin-authoring": 275,
}
_LISTED_LAST = {"init": 67, "security-review": 90}
_COLLATION = bytes.maketrans(b" _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$", bytes(range(33)))
"""The host sorts as Unicode collates: punctuation in this order, digits, letters of either case."""
_OPENING_LINES = 48
_WEEK = 7 * 24 * 3600

_Entries = tuple[dict[str, int], dict[str, int]]
"""The characters of each Skill's entry by its name: without its description, and with it."""


def recorded(transcript: str) -> Listing | None:
    """The list that a session began with. Its first prompt comes before there is one."""
    for record in _opening(transcript, b'"skill_listing"'):
        if content := dig(record, str, "attachment", "content"):
            sizes, described = {}, set()
            for entry in f"\n{content}".split("\n- ")[1:]:
                label, colon, _ = entry.partition(": ")
                name = label.partition(" (")[0]
                sizes[name] = len(entry) + 2
                described |= {name} if colon else set()
            return Listing(frozenset(described), sizes, len(content), basis="this session")
    return None


def measured(disk: Disk, host: Host, skills: Iterable[Skill]) -> _Entries:
    """The Skills' entries, in the list's order."""
    settings = read_settings(disk, host.home())
    longest = _longest(settings, host)
    plugins = [key.partition("@")[0] for key in dig(settings, dict, "enabledPlugins")]
    roots = {disk.resolve(root.path): place for place, root in enumerate(host.roots(disk))}
    skills = sorted(skills, key=lambda skill: _place(skill, roots, plugins))
    bare, whole, taken = {}, {}, {skill.command for skill in skills}
    for skill in skills:
        name, label, text = skill.command, skill.command, skill.description
        other = skill.alias if skill.kit else skill.name
        if skill.is_command_file:
            other = f"{skill.kit}:{skill.name}" if skill.kit and skill.name else ""
        if other and other not in taken:
            taken.add(other)
            label += f" ({other})"
        size = _units(f"{text} - {skill.when_to_use}" if skill.when_to_use else text)
        bare[name] = 2 + _units(label)
        whole[name] = bare[name] + (0 if skill.name_only else 2 + min(size, longest))
    return bare, whole


def predicted(
    disk: Disk, host: Host, skills: Iterable[Skill], context_tokens: int | None
) -> Listing:
    """The list that a new session would begin with."""
    home = host.home()
    settings = read_settings(disk, home)
    bare, sizes = disk.measured() or measured(disk, host, skills)
    builtin = {
        name: size
        for name, size in (_ALWAYS_DESCRIBED | _LISTED_LAST).items()
        if name not in sizes and dig(settings, str, "skillOverrides", name) != "off"
    }
    whole = sizes | builtin
    bare = bare | {name: len(name) + 2 if name in _LISTED_LAST else whole[name] for name in builtin}
    total = _joined(whole)

    model, basis = _model(disk, home, settings)
    older = bool(re.search(_OLDER_MODEL, model))
    tokens = context_tokens or (200_000 if older and "[1m]" not in model else 1_000_000)
    fraction = settings.get("skillListingBudgetFraction")
    fraction = fraction if isinstance(fraction, int | float) and 0 < fraction <= 1 else 0.01
    budget = max(int(tokens * (4 if older else 3) * fraction), 1)
    basis = "the context size given" if context_tokens else basis
    fixed = str(_variable(settings, _BUDGET_VARIABLE))
    if fixed.isdecimal() and len(fixed) < 12 and int(fixed):
        budget, basis = int(fixed), _BUDGET_VARIABLE

    room = budget - _joined(bare)
    favour = _favour(disk, home) if total > budget else {}
    described = set()
    for name in sorted(whole, key=lambda name: -favour.get(name, 0)):
        if 0 < (more := whole[name] - bare[name]) <= room:
            room -= more
            described.add(name)
    ours, longest = frozenset(described & sizes.keys()), _longest(settings, host)
    certain, basis = bool(basis), basis or "the default"
    return Listing(ours, sizes, total, budget, longest, model, basis, certain, sent=budget - room)


def _joined(sizes: Mapping[str, int]) -> int:
    """The characters of these entries, each on a line."""
    return sum(sizes.values()) + len(sizes) - 1


def _longest(settings: Mapping[str, object], host: Host) -> int:
    return max(dig(settings, int, "skillListingMaxDescChars"), 0) or host.longest_entry


def recorded_uses(disk: Disk, home: str) -> dict[str, tuple[int, float]]:
    """How often each Skill was used, and when last."""
    return {
        name: (dig(use, int, "usageCount"), dig(use, int, "lastUsedAt") / 1000)
        for name, use in dig(read_state(disk, home), dict, "skillUsage").items()
    }


def _favour(disk: Disk, home: str) -> dict[str, float]:
    """A use counts half as much with each week since the last, down to a tenth."""
    return {
        name: count * max(0.5 ** (max(time.time() - last, 0) / _WEEK), 0.1)
        for name, (count, last) in recorded_uses(disk, home).items()
    }


def _place(skill: Skill, roots: dict[str, int], plugins: list[str]) -> tuple[int, int, bytes]:
    """The user's Skills, the project's, command files, and then each plugin's of both kinds."""
    if skill.kit:
        plugin = plugins.index(skill.kit) if skill.kit in plugins else len(plugins)
        return 4 - skill.is_command_file, plugin, b"%06d" % skill.rank
    name = skill.command.lower().encode().translate(_COLLATION)
    root = skill.link.rsplit(os.sep, 2)[0] if skill.scope == "shared" else skill.root
    command = skill.is_command_file or os.path.basename(root) == "commands"
    return (2, 0, name) if command else (1, roots.get(root, len(roots)), name)


def _units(text: str) -> int:
    """Its length as JavaScript counts it."""
    return len(text) if text.isascii() else len(text.encode("utf-16-le", "replace")) // 2


def _variable(settings: Mapping[str, object], name: str) -> object:
    return dig(settings, dict, "env").get(name) or os.environ.get(name, "")


def _model(disk: Disk, home: str, settings: Mapping[str, object]) -> tuple[str, str]:
    """The newest session's model, unless the settings have named one since; and which it was."""
    chosen = str(_variable(settings, "ANTHROPIC_MODEL") or dig(settings, str, "model"))
    changed = _modified(f"{home}/settings.json") if chosen else 0
    # This project's sessions come first, and then those of the projects last worked in.
    own = [f"{home}/projects/{re.sub('[^A-Za-z0-9]', '-', folder)}" for folder in disk.project]
    folders = own + _newest(f"{home}/projects", "")
    for transcript in (path for folder in folders for path in _newest(folder, ".jsonl")):
        if _modified(transcript) < changed:
            break
        for record in _opening(transcript, b'"model"'):
            model = dig(record, str, "attachment", "identity", "modelId")
            # Older transcripts name a model only in its replies, and leave out the `[1m]`.
            if not model and (replied := dig(record, str, "message", "model")).startswith("claude"):
                model = replied + "[1m]" * ("[1m]" in chosen)
            if model:
                return model, "your newest session"
    return chosen, "your settings" * bool(chosen)


def _newest(folder: str, suffix: str) -> list[str]:
    with suppress(OSError):
        paths = (f"{folder}/{name}" for name in os.listdir(folder) if name.endswith(suffix))
        return sorted(paths, key=_modified, reverse=True)[:3]
    return []


def _modified(path: str) -> float:
    with suppress(OSError):
        return os.stat(path).st_mtime
    return 0


def _opening(transcript: str, mark: bytes) -> Iterator[object]:
    """The first records of a transcript that hold `mark`, however long the file has grown."""
    if os.path.isfile(transcript):
        with suppress(OSError), open(transcript, "rb") as file:
            for _ in range(_OPENING_LINES):
                if mark in (line := file.readline(1 << 20)):
                    with suppress(ValueError, RecursionError):
                        yield json.loads(line)
