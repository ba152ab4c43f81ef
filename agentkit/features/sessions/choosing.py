"""The sessions that the user names: `latest`, an id or its first characters, and a last line."""

import re
from collections.abc import Sequence

from agentkit.features.sessions.transcripts import (
    SEE_LIST,
    SHORTEST_PREFIX,
    OpenTranscript,
    Sessions,
    unreadable,
)
from agentkit.sdk.errors import AkError, Exit

MOST_SESSIONS = 5
"""How many may be named one by one."""
LATEST, ALL = "latest", "all"
_SELECTOR = re.compile(r"([A-Za-z0-9][A-Za-z0-9_-]{0,127})(?:@([1-9][0-9]{0,11}))?")


def choose(files: Sessions, selectors: Sequence[str]) -> list[OpenTranscript]:
    """The sessions that values of `--session` name, each once, in the order given."""
    if not 1 <= len(selectors) <= MOST_SESSIONS or ALL in selectors:
        message = f"Give --session all, or 1 to {MOST_SESSIONS} times --session <id|latest>."
        raise AkError("validation_failed", message, Exit.USAGE, SEE_LIST)
    parsed = [found for text in selectors if (found := _SELECTOR.fullmatch(text))]
    if len(parsed) < len(selectors) or any(f[2] and f[1] in (LATEST, ALL) for f in parsed):
        message = "--session takes `all`, `latest`, a session's id, or <id>@<last line>."
        raise AkError("session.invalid_selector", message, Exit.USAGE, SEE_LIST)
    chosen: dict[str, OpenTranscript] = {}
    for name, pinned in (found.groups() for found in parsed):
        transcript = _latest(files) if name == LATEST else _named(files, name)
        if transcript.id not in chosen:
            transcript.pinned = int(pinned) if pinned else None
            chosen[transcript.id] = transcript
    return list(chosen.values())


def _latest(files: Sessions) -> OpenTranscript:
    for transcript in filter(_belongs, files.newest_first):
        if not transcript.parent:
            return transcript
    message = f"No session was recorded in {files.where}."
    remedy = "Run this where your agent ran, or give --project or --all-projects."
    raise _not_found(files, message, remedy)


def _named(files: Sessions, name: str) -> OpenTranscript:
    wanted, ids = name.lower(), [(each.id.lower(), each) for each in files.newest_first]
    matches = [transcript for id, transcript in ids if id == wanted]
    if not matches and len(name) >= SHORTEST_PREFIX:
        # Some hosts name a file after the first part of its id alone.
        matches = [t for id, t in ids if id.startswith(wanted) or wanted.startswith(f"{id}-")]
    if len(matches) > 1:
        matches = list(filter(_belongs, matches))
        # A subagent's id can begin like its session's, so it is cited whole.
        matches = [each for each in matches if not each.parent] or matches
    if len({transcript.id for transcript in matches}) > 1:
        message = f"Several sessions begin with {name}."
        raise AkError("session.invalid_selector", message, Exit.USAGE, "Give the whole id.")
    for transcript in matches:
        if transcript.started_inside:
            return transcript
        if not transcript.directory:
            raise unreadable(transcript.id, "it holds no conversation in a known format")
        if transcript.filed_here:
            message = f"Session {transcript.id} was recorded outside {files.where}."
            raise AkError("session.out_of_scope", message, Exit.REFUSED, SEE_LIST)
    message = f"No session {name} was recorded in {files.where}."
    remedy = "Give an id from `ak sessions list`. For another project's, add --all-projects."
    raise _not_found(files, message, remedy)


def _not_found(files: Sessions, message: str, remedy: str) -> AkError:
    """Where a host's sessions could not be read, that is the likelier cause."""
    remedy = next((w.message for w in files.warnings if w.code == "session.unreadable"), remedy)
    return AkError("session.not_found", message, Exit.NOT_FOUND, remedy)


def _belongs(transcript: OpenTranscript) -> bool:
    """A file that cannot be read raises if it is filed here, and is a stranger's if not."""
    try:
        return transcript.started_inside
    except AkError:
        if transcript.filed_here:
            raise
        return False
