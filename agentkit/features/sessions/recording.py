"""The one pass over a transcript: each turn is scanned, attributed and cut into episodes."""

from itertools import chain

from agentkit.features.sessions.cutting import Cutter
from agentkit.features.sessions.episode import PastSession
from agentkit.features.sessions.following import Examined, Following
from agentkit.features.sessions.installed import Setting
from agentkit.features.sessions.recorded import Recording
from agentkit.features.sessions.scanning import Scanners
from agentkit.features.sessions.transcripts import OpenTranscript
from agentkit.sdk.evidence import Kind


def record(
    transcript: OpenTranscript,
    setting: Setting,
    scanners: Scanners,
    examined: Examined | None = None,
) -> tuple[Recording, dict[int, str]]:
    """What a transcript holds, and by their lines the user's words about the examined Skill.

    With such a Skill, only the turns that can bear on it are scanned and cut.
    """
    following = Following(transcript, setting, examined)
    cutter = Cutter(transcript, setting, following)
    corrections: list[str] = []
    turns = scanners.lazily(transcript.turns(), setting)
    for turn in chain.from_iterable(map(following.offer, turns)):
        cutter.cut(turn)
        corrections += (
            transcript.key(signal.event.line, signal.event[1:])
            for signal in turn.signals.values()
            if signal.kind is Kind.CORRECTION
        )
    words = {}
    for found in following.finish():
        cutter.place(found)
        if examined and found.text and examined.may_be(found.moment.skill):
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
        visited=tuple(sorted(transcript.visited - {transcript.directory})),
    )
    recording = Recording(
        session,
        setting=setting.stamp,
        parent=transcript.parent,
        lines=transcript.last_line,
        launches=list(cutter.launches()),
        corrections=corrections,
        warnings=list(transcript.warnings(following.foreign_messages)),
    )
    return recording, words
