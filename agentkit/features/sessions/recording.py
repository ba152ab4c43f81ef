"""The one pass over a transcript: each turn is scanned, attributed and cut into episodes."""

from typing import NamedTuple

from agentkit.features.sessions.attribution import Confidence
from agentkit.features.sessions.cutting import Cutter
from agentkit.features.sessions.episode import PastSession
from agentkit.features.sessions.following import Following
from agentkit.features.sessions.installed import Setting
from agentkit.features.sessions.recorded import Recording
from agentkit.features.sessions.scanning import Scanners
from agentkit.features.sessions.transcripts import Transcript
from agentkit.sdk.evidence import Kind


class Examined(NamedTuple):
    """A Skill that evidence is wanted about. It is followed from the first turn."""

    name: str
    confidence: Confidence
    """It finds the requests that route to the Skill in vain."""


def record(
    transcript: Transcript, setting: Setting, scanners: Scanners, examined: Examined | None = None
) -> tuple[Recording, dict[int, str]]:
    """What a transcript holds, and by their lines the user's words about the examined Skill."""
    following = Following(transcript, setting)
    cutter = Cutter(transcript, setting, following)
    watched = [following.follow(examined.name)] if examined else []
    corrections: list[str] = []
    for turn in scanners.scan_all(transcript.turns(), setting.skill_folders):
        following.offer(turn)
        cutter.cut(turn)
        corrections += (
            transcript.key(signal.event.line, signal.event[1:])
            for signal in turn.signals.values()
            if signal.kind is Kind.CORRECTION
        )
    words = {}
    for found in following.finish(examined.confidence if examined else None):
        cutter.place(found)
        if examined and found.text and found.moment.skill == examined.name:
            words[found.moment.first] = found.text
    session = PastSession(
        transcript.id,
        transcript.host,
        transcript.directory,
        setting.project,
        started=transcript.time(transcript.infos[0].line if transcript.infos else 0),
        ended=transcript.time(transcript.last_line),
        turns=transcript.turn_count,
        episodes=cutter.episodes(),
        listed=None if following.listed is None else tuple(sorted(following.listed)),
    )
    foreign = [each.foreign_messages for each in watched or following.skills.values()]
    recording = Recording(
        session,
        setting=setting.stamp,
        parent=transcript.parent,
        lines=transcript.last_line,
        launches=list(cutter.launches()),
        corrections=corrections,
        warnings=list(transcript.warnings(max(foreign, default=0))),
    )
    return recording, words
