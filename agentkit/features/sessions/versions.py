"""A Skill's versions, whoever changed it.

The text that a transcript shows decides, then an edit that a transcript shows, and where neither
says anything, the file's own history.
"""

import hashlib
import os
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache
from typing import NamedTuple

from agentkit.features.sessions.episode import Counts, Episode, Moment, PastSession
from agentkit.sdk.system import runnable

PRESENT, _EARLIER = "present", "earlier"
_FRONTMATTER = re.compile(r"\A\W*?---\r?\n.*?^---\s*?$", re.DOTALL | re.MULTILINE)
_LINE_NUMBER = re.compile(r"^ *\d+[→\t]", re.MULTILINE)
# What a host replaces as it loads a Skill: arguments, variables and the output of commands.
_PLACEHOLDER = re.compile(r"\$ARGUMENTS(?:\[\d+\])?|\$\{?\w+\}?|```!.*?```|!`[^`]+`|<!--.*?-->")
_SAME_MOMENT = 2  # seconds


class Version(NamedTuple):
    """A Skill between two changes. The one before it in a list is its "before"."""

    since: datetime | None
    """When it first shows in the history. None if it does not yet."""
    current: bool
    counts: Counts
    episodes: tuple[str, ...]
    """The ids of its uses."""


def version_of(loaded: str, present: str, *, partial: bool) -> str:
    """`present`, or a digest of a text that a host loaded. Empty where that cannot be told.

    A `partial` text is what a tool printed, which may be only some of the file, or more.
    """
    loaded = _LINE_NUMBER.sub("", loaded) if partial else loaded
    body = _FRONTMATTER.sub("", loaded).strip()
    if not present or ("\n" not in body and body[:1] in ("", "#")):
        return ""  # a heading alone tells nothing
    then, now = " ".join(body.split()), " ".join(_FRONTMATTER.sub("", present).split())
    parts = [now] if partial else [part.strip() for part in _PLACEHOLDER.split(now)]
    if _is_filled_in(parts, then):
        return PRESENT
    from_the_top = _FRONTMATTER.match(loaded) and not (now.startswith(then) or then.startswith(now))
    if partial and not from_the_top:
        return ""
    # With placeholders, every use has a text of its own.
    digest = hashlib.sha256(then.encode(errors="replace")).hexdigest()[:8]
    return _EARLIER if len(parts) > 1 else digest


def _is_filled_in(parts: Sequence[str], text: str) -> bool:
    """Whether a text is these parts in order, with anything between them."""
    position = 0
    for part in parts:
        if (position := text.find(part, position)) < 0:
            return False
        position += len(part)
    return (
        text == parts[0]
        if len(parts) == 1
        else text.startswith(parts[0]) and text.endswith(parts[-1])
    )


def dated(sessions: Sequence[PastSession]) -> list[PastSession]:
    """The sessions, with `version` and `current` settled for each use and each moment."""
    uses: dict[str, list[Episode]] = defaultdict(list)
    edits: dict[str, list[datetime]] = defaultdict(list)
    for episode in (episode for session in sessions for episode in session.episodes):
        uses[episode.path].append(episode)
        for moment in episode.moments:
            edits[moment.path] += [moment.time] if moment.kind == "edit" else []
    versions: dict[str, str] = {}
    changed = {path: max(times) for path, times in edits.items() if times}
    for path in filter(None, uses):
        for use, version in _versions(path, uses[path], sorted(edits[path])):
            versions[use.id] = version
            if version != PRESENT:
                changed[path] = max(use.ended, changed.get(path, use.ended))

    def settled(episode: Episode) -> Episode:
        if not (episode.path or any(moment.path in changed for moment in episode.moments)):
            return episode
        version = versions.get(episode.id, "")
        current = version in ("", PRESENT)

        def is_current(moment: Moment) -> bool:
            if version and moment.path == episode.path:
                return current
            return moment.path not in changed or moment.time > changed[moment.path]

        moments = tuple(m if is_current(m) else m._replace(current=False) for m in episode.moments)
        return episode._replace(version=version, current=current, moments=moments)

    return [each._replace(episodes=tuple(map(settled, each.episodes))) for each in sessions]


def _versions(
    path: str, uses: Iterable[Episode], edits: Sequence[datetime]
) -> Iterator[tuple[Episode, str]]:
    written = datetime.now(UTC)
    with suppress(OSError):
        written = datetime.fromtimestamp(os.path.getmtime(path), UTC)
    last_change = cache(lambda: _last_change(path, written))
    text = PRESENT
    for use in sorted(uses, key=lambda use: use.started):
        began = next(moment.time for moment in use.moments if moment.kind == "use")
        edits_before = bisect_left(edits, began)
        if edits_before < len(edits):
            yield use, f"{use.version.removeprefix(PRESENT) or _EARLIER}-{edits_before}"
        elif written < began:
            yield use, PRESENT  # the file has not changed since, whatever the host made of it
        elif use.version:
            yield use, (text := use.version)
        elif (changed := last_change()) and began < changed:
            yield use, _EARLIER if text == PRESENT else text
        else:
            yield use, PRESENT


def _last_change(path: str, written: datetime) -> datetime | None:
    """When git last saw the file change, or else when it was written, if that was an edit."""
    import subprocess  # seldom needed, and slow to import

    folder, name = os.path.split(path)
    with suppress(OSError, ValueError, subprocess.SubprocessError):
        words = [
            "git",
            "-C",
            folder,
            "log",
            "-2",
            "--no-show-signature",
            "--format=%ct",
            "--",
            name,
        ]
        log = subprocess.run(runnable(words), capture_output=True, timeout=10, check=True)
        if commits := log.stdout.split():
            return datetime.fromtimestamp(int(commits[0]), UTC) if commits[1:] else None
    with suppress(OSError):
        # A file that is as old as its folder was only copied there.
        if abs(os.path.getmtime(folder) - written.timestamp()) > _SAME_MOMENT:
            return written
    return None


def versions_of(path: str, episodes: Iterable[Episode]) -> list[Version]:
    """The versions of the Skill at `path`, oldest first. The last is the current one."""
    ordered = sorted(episodes, key=lambda episode: episode.started)
    moments: dict[str, list[Moment]] = defaultdict(list)
    ids: dict[str, list[str]] = defaultdict(list)
    earlier = _EARLIER
    for episode in ordered:
        if episode.path == path:
            ids[episode.version].append(episode.id)
            earlier = earlier if episode.current else episode.version
        for moment in episode.moments:
            if moment.path == path and moment.kind != "edit":
                moments[PRESENT if moment.current else earlier].append(moment)
    names = [*(name for name in moments if name != PRESENT), PRESENT]
    return [
        Version(
            min((moment.time for moment in moments[name]), default=None),
            name == PRESENT,
            Counts.of(moments[name]),
            tuple(ids[name]),
        )
        for name in names
    ]
