"""The secrets that a session gives away and also repeats bare, where no rule would find them.

Finding them takes a scan of all that was said and printed. So it is shared among the cores, and
done once: the cache holds where in the session's text they stand, and never what they are.
"""

import json
from collections.abc import Iterable, Sequence
from contextlib import suppress

from agentkit.core.cache import cache_path, versioned
from agentkit.core.redaction import load_redactor
from agentkit.features.sessions.steps import all_steps
from agentkit.features.sessions.store import installed_stamps
from agentkit.features.sessions.transcripts import OpenTranscript, Sessions
from agentkit.features.sessions.workers import read_all
from agentkit.sdk.files import read_regular, write_atomic
from agentkit.sdk.redaction import SECRET
from agentkit.sdk.text import printable

_LARGEST_CACHE = 64 << 20

_Places = list[tuple[int, int]]
"""The start and the end of each secret, in a session's texts joined by newlines."""


class SessionSecrets:
    """Of one history. A subagent's session is read with the one that started it."""

    def __init__(self, files: Sessions, session_ids: Iterable[str], write_cache: bool) -> None:
        self._files, self._ids, self._write_cache = files, set(session_ids), write_cache
        self._path = cache_path("secret-places", *files.folders)
        self._key = versioned(installed_stamps(), files.folders)
        self._scanner = load_redactor(SECRET)
        self._places = self._load()

    def of(self, sessions: Iterable[str]) -> dict[str, list[str]]:
        """By each of these ids. Raises AkError if a transcript cannot be read."""
        chosen = [self._files.reopen(session) for session in dict.fromkeys(sessions)]
        new = [each for each in chosen if self._stamp(self._sources(each)) not in self._places]
        found = {}
        for session, secrets, lasting in read_all(self._files, new, self._scan):
            found[session] = secrets
            self._places |= lasting
        if new and self._write_cache:
            self._save()
        return {e.id: found[e.id] if e.id in found else self._recall(e) for e in chosen}

    def _scan(self, transcript: OpenTranscript) -> tuple[str, list[str], dict[str, _Places]]:
        """Its id, its secrets, and their places by its stamp if it was not being written."""
        sources = self._sources(transcript)
        steps = _steps(sources)
        secrets = self._scanner.repeated_secrets(steps)
        text = _joined(steps) if secrets else ""
        places = [(start := text.index(secret), start + len(secret)) for secret in secrets]
        lasting = {self._stamp(sources): places} if all(e.is_settled for e in sources) else {}
        return transcript.id, secrets, lasting

    def _recall(self, transcript: OpenTranscript) -> list[str]:
        sources = self._sources(transcript)
        places = self._places.get(self._stamp(sources))
        if places is None:  # it has changed meanwhile, or `read_all` passed it over
            return self._scan(transcript)[1]
        text = _joined(_steps(sources)) if places else ""
        return [text[start:end] for start, end in places]

    def _sources(self, transcript: OpenTranscript) -> list[OpenTranscript]:
        parents = [transcript.parent] if transcript.parent in self._ids else []
        return [self._files.reopen(session) for session in (*parents, transcript.id)]

    @staticmethod
    def _stamp(sources: Sequence[OpenTranscript]) -> str:
        return "\n".join(each.stamp for each in sources)

    def _load(self) -> dict[str, _Places]:
        with suppress(OSError, ValueError, TypeError):
            key, places = json.loads(read_regular(self._path, _LARGEST_CACHE))
            if key == self._key:
                return dict(places)
        return {}

    def _save(self) -> None:
        """Without the sessions that have since changed or gone."""
        present = {each.stamp for each in self._files.newest_first}
        kept = {key: at for key, at in self._places.items() if present.issuperset(key.split("\n"))}
        with suppress(OSError):
            write_atomic(self._path, json.dumps([self._key, kept]).encode(), durable=False)


def _steps(sources: Iterable[OpenTranscript]) -> list[tuple[str, str]]:
    steps = (step for source in sources for step in all_steps(source))
    return [(printable(step.text), printable(step.output)) for step in steps]


def _joined(steps: Iterable[tuple[str, str]]) -> str:
    return "\n".join(f"{call}\n{output}" if output else call for call, output in steps)
