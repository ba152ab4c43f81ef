"""From transcripts that were each read alone to one history: copies go, and subagents join."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from agentkit.features.sessions.episode import Episode, Moment, PastSession
from agentkit.features.sessions.recorded import Recording, hashed
from agentkit.sdk.evidence import Tokens, Via


def merge(recordings: Sequence[Recording], names: Iterable[str]) -> list[PastSession]:
    """The sessions, in the order given.

    A Skill that the user only spoke of is kept if it is among `names`, or was ever used.
    """
    used = {each.skill for one in recordings for each in one.session.episodes if each.skill}
    known = {hashed(name): name.lower() for name in (*names, *sorted(used))}
    own = _without_copies(recordings, known)
    children: dict[str, list[Recording]] = defaultdict(list)
    for recording in own:
        children[recording.parent].append(recording)
    ids = {recording.session.id for recording in own}
    visited = _visited(own)
    return [
        each.session._replace(
            episodes=tuple(_with_subagents(each, children)),
            visited=tuple(sorted(visited[each.session.id] - {each.session.directory})),
        )
        for each in own
        # A subagent whose session is gone stands for that session, if it has anything to tell.
        if not each.parent or (each.parent not in ids and each.session.moments)
    ]


def _visited(recordings: Sequence[Recording]) -> dict[str, set[str]]:
    """By each session's id, the directories that it and the subagents below it worked in."""
    parents = {each.session.id: each.parent for each in recordings}
    visited: dict[str, set[str]] = defaultdict(set)
    for each in recordings:
        line = [each.session.id]
        while (parent := parents.get(line[-1])) and parent not in line:
            line.append(parent)
        for session in line:
            visited[session].update(filter(None, (each.session.directory, *each.session.visited)))
    return visited


def _without_copies(recordings: Sequence[Recording], known: Mapping[str, str]) -> list[Recording]:
    """What several transcripts share stays in the longest. One with nothing else is left out."""
    seen: set[str] = set()
    kept: dict[int, Recording] = {}
    for recording in sorted(recordings, key=lambda r: (bool(r.parent), -r.lines, r.session.id)):
        session = recording.session
        episodes = [own for each in session.episodes if (own := _unseen(each, seen, known))]
        corrections = len(set(recording.corrections) - seen)
        launches = [each for each in recording.launches if each.subagent.id not in seen]
        if episodes or not session.episodes:
            session = session._replace(episodes=tuple(episodes), corrections=corrections)
            kept[id(recording)] = recording._replace(session=session, launches=launches)
        seen.update(recording.corrections, (each.subagent.id for each in launches))
        for each in episodes:
            seen.update([each.id], (p.key for p in each.prompts), (m.key for m in each.moments))
    return [kept[id(each)] for each in recordings if id(each) in kept]


def _unseen(episode: Episode, seen: set[str], known: Mapping[str, str]) -> Episode | None:
    """The episode, or the part of it that happened after its session was copied."""
    moments: list[Moment] = []
    is_copy = episode.id in seen
    for moment in episode.moments:
        if moment.key not in seen and (moment.skill in known or moment.skill[:1] != "\0"):
            name = known.get(moment.skill)
            moments.append(moment._replace(skill=name) if name else moment)
    prompts = tuple(prompt for prompt in episode.prompts if prompt.key not in seen)
    is_copy |= not episode.skill and len(prompts) < len(episode.prompts)
    if (tuple(moments), prompts) != (episode.moments, episode.prompts):
        episode = episode._replace(moments=tuple(moments), prompts=prompts)
    if not is_copy:
        return episode
    if not (prompts or moments):
        return None
    id = prompts[0].key if prompts else moments[0].key
    return episode._replace(
        id=id, skill=None, invoker=None, via=None, path="", version="", tokens=None
    )


def _with_subagents(recording: Recording, children: dict[str, list[Recording]]) -> list[Episode]:
    """A subagent's uses are episodes. The rest of its work is part of what launched it."""
    episodes = {episode.id: episode for episode in recording.session.episodes}
    launches = {launch.subagent.id: launch for launch in recording.launches}
    uses: list[Episode] = []

    def charge(id: str, tokens: Tokens | None, moments: Iterable[Moment] = ()) -> None:
        if payer := episodes.get(id):
            total = Tokens.total([payer.tokens, tokens])
            episodes[id] = payer._replace(tokens=total, moments=(*payer.moments, *moments))

    for child in children.pop(recording.session.id, ()):
        before = [id for id, each in episodes.items() if each.started <= child.session.started]
        launch = launches.pop(child.session.id, None)
        payer = launch.episode if launch else "".join(before[-1:])
        own = _with_subagents(child, children)
        for episode in own:
            if episode.via is Via.FORK:
                charge(payer, episode.tokens, (m for m in episode.moments if m.kind != "use"))
            elif episode.skill or (episode.moments and payer not in episodes):
                uses.append(episode._replace(prompts=(), project=recording.session.project))
            else:
                charge(payer, episode.tokens, episode.moments)
        shown = {episode.skill for episode in own}
        uses += [use for use in (launch.preloads if launch else ()) if use.skill not in shown]
    for launch in launches.values():  # their transcripts are gone
        charge(launch.episode, launch.subagent.tokens)
        uses += launch.preloads
    return [*episodes.values(), *uses]
