"""The few things that are worth doing. Where the history cannot tell, there is no line."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from typing import get_args

from agentkit import Counts, Episode, Moment, PastSession
from agentkit.sdk.errors import AkError
from agentkit.sdk.skills import Skill
from agentkit.sdk.system import command_line
from agentkit.sdk.text import plural
from agentkit_command_usage.crowding import make_room
from agentkit_command_usage.dossiers import Activity, Dossier, Dossiers
from agentkit_command_usage.figures import tokens_of, tokens_per_use
from agentkit_command_usage.lessons import Lessons, can_learn
from agentkit_command_usage.model import ActionKind, BeforeAndAfter
from agentkit_command_usage.places import HostFolder
from agentkit_command_usage.repeats import Proposals
from agentkit_command_usage.suggestion import DraftAdvice, skills_command
from agentkit_command_usage.wording import amount, fared_in_words, joined, troubles_in_words

# Mending a Skill gains nothing unless it will be used again. This is counted back from the
# newest session, so that a holiday does not empty the report.
_RECENT = timedelta(days=60)
# Once is an accident and twice may be chance.
_RECURS = 3
# Trouble that is worth a user's time: a correction is their own verdict, so it counts 1 for its
# session, and a failed step, which the agent often gets round, counts half.
_TROUBLED, _FAILURE_WEIGHT = 2, 0.5
# Below this much trouble a use, a Skill is sound, though a model may still find lessons in it.
_OFTEN = 0.1
# Below this many misses a use, the user more likely prefers to type the Skill's name.
_OFTEN_MISSED = 0.25
# A Skill is named for its cost only if, in this many uses, it takes this share of the tokens of
# all episodes, those with no Skill included.
_COSTLY_SHARE, _COSTLY_USES = 1 / 3, 10
# Grouping failures reads their transcripts, so only the newest are looked at.
_FAILURES_READ = 12
_TROUBLES = ("correction", "complaint", "failure")


class Adviser:
    """Advice rests on the whole history, and on each Skill as it is now."""

    def __init__(
        self,
        dossiers: Dossiers,
        lessons: Lessons,
        proposals: Proposals,
        changes: Mapping[Dossier, BeforeAndAfter],
    ) -> None:
        self._dossiers, self._lessons, self._changes = dossiers, lessons, changes
        self._proposals = proposals
        self._history = dossiers.history
        self._all_tokens = tokens_of(self._history).total
        self._skills_tokens = tokens_of(each for each in self._history if each.skill).total
        newest = max((each.ended for each in self._history.sessions), default=datetime.now())
        self._recent = newest.astimezone() - _RECENT

    def suggestions(
        self, skills: Sequence[Dossier], places: Sequence[HostFolder]
    ) -> list[DraftAdvice]:
        """About these Skills, and about these places as a whole, with the most to gain first."""
        found = [each for dossier in skills for each in self._about(dossier)]
        found += make_room(self._dossiers, places, self._recent)
        if places:
            found += self._proposals.to_review()
        order = get_args(ActionKind)
        return sorted(found, key=lambda each: (order.index(each.kind), -each.gain, each.skills))

    def _about(self, dossier: Dossier) -> Iterator[DraftAdvice]:
        if dossier.comes_with_host or dossier.is_off or _is_forked(dossier):
            return
        if not dossier.install:
            yield from self._install(dossier)
            return
        place, skill = dossier.install
        yield from self._review(dossier)
        if dossier.activity.uses and dossier.last_use and dossier.last_use >= self._recent:
            yield from self._undo(dossier)
            yield from self._mend(dossier, place, skill)
            yield from self._reword(dossier, place, skill)
            yield from self._cost(dossier)

    def _present(self, dossier: Dossier) -> Activity:
        """What has happened to a Skill since it last changed."""
        uses = [use for use in dossier.activity.uses if use.current]
        moments = [(s, moment) for s, moment in dossier.activity.moments if moment.current]
        if change := self._changes.get(dossier):  # known even where no transcript shows it
            uses = [use for use in uses if use.ended >= change.applied_at]
            moments = [(s, moment) for s, moment in moments if moment.time >= change.applied_at]
        return Activity(uses, moments)

    def _review(self, dossier: Dossier) -> Iterator[DraftAdvice]:
        """Lessons that a model has drawn, and that wait for the user's decision."""
        for place, skill in dossier.installs.items():
            lessons = self._lessons.of(dossier, place.host.name)
            waiting = [lesson for lesson in lessons if lesson.state == "open"]
            if waiting and can_learn(place.folder):
                summary = (
                    f"Review {plural(len(waiting), 'open lesson')} for {dossier.name}: "
                    "a model has read its uses and drafted the change."
                )
                command = _command_for("learn", place, skill)
                causes = [f"{lesson.id} {lesson.uses}" for lesson in waiting]
                seen = sum(lesson.uses for lesson in waiting)
                yield DraftAdvice(
                    "lessons", dossier.key, [dossier.name], summary, command, causes, seen
                )
                return

    def _undo(self, dossier: Dossier) -> Iterator[DraftAdvice]:
        change = self._changes.get(dossier)
        if not change or change.verdict != "worse":
            return
        from agentkit import roll_back  # slow to import

        try:
            roll_back(change.candidate, dry_run=True)
        except AkError:
            return  # it has been edited since, so that trouble is an older version's
        summary = (
            f"Undo the last change to {dossier.name}: {fared_in_words(change.after)} since, "
            f"against {fared_in_words(change.before)} before."
        )
        short_id = change.candidate.rpartition(":")[2][:12]
        command = command_line(["ak", "skills", "evolution", "rollback", short_id])
        causes = [f"{change.candidate} {change.after.troubles}"]
        yield DraftAdvice("undo", dossier.key, [dossier.name], summary, command, causes)

    def _mend(self, dossier: Dossier, place: HostFolder, skill: Skill) -> Iterator[DraftAdvice]:
        """Trouble that keeps coming with the present text, and that no model has read yet."""
        present = self._present(dossier)
        in_host = [use for use in present.uses if use.host == place.host.name]
        # Once the model's fix is rolled back, the trouble stands again and is the user's to mend.
        undone = any(each.state == "rolled_back" for each in self._lessons.of(dossier))
        uses = in_host if undone else self._lessons.unread(in_host)
        read = {use.id for use in in_host} - {use.id for use in uses}
        troubles = [
            (session, moment)
            for session, moment in present.moments
            if moment.kind in _TROUBLES and moment.use not in read
            if session.host == place.host.name
        ]
        if len(uses) < _RECURS or not any(each.time >= self._recent for _, each in troubles):
            return
        weight = _weight(troubles)
        often = weight >= max(_TROUBLED, _OFTEN * len(uses))
        # Transcripts are slow to read, so that is done only where the counts do not decide.
        repeats = 0 if often else self._most_repeated_failure(uses)
        needs_fixing = often or repeats >= _RECURS
        if not needs_fixing and weight < _TROUBLED:
            return
        learnable = bool(self._lessons.unread(uses)) and _is_learnable(place, uses)
        if not (needs_fixing or learnable):
            return
        counts = Counts.of(moment for _, moment in troubles)
        facts = f"{joined(troubles_in_words(counts))} in {plural(len(uses), 'use')}"
        if len(in_host) < len(present.uses):
            facts += f" in {place.host.title}"
        if read:
            facts += " that no model has read"
        elif len(present.uses) < len(dossier.activity.uses):
            facts += " since it last changed"
        if repeats >= _RECURS:
            facts += f", and the same step failed in at least {repeats} sessions"
        yield DraftAdvice(
            "fix" if needs_fixing else "learn",
            dossier.key,
            [dossier.name],
            f"{'Fix' if needs_fixing else 'Learn from'} {dossier.name}: {facts}.",
            _command_for("learn" if learnable else "edit", place, skill),
            causes=[moment.key or moment.evidence_id for _, moment in troubles],
            # Of two with as much trouble, the one that goes wrong more often comes first.
            gain=(weight + repeats) * (1 + weight / len(uses)),
        )

    def _reword(self, dossier: Dossier, place: HostFolder, skill: Skill) -> Iterator[DraftAdvice]:
        """A description that the model sees, and yet often passes over."""
        present = self._present(dossier).moments
        counts = Counts.of(moment for _, moment in present)
        sessions = {session.id for session, moment in present if moment.kind == "miss"}
        # The habit of typing a name is the user's, so it shows in every version's uses.
        typed = sum(use.invoker == "user" for use in dossier.activity.uses)
        often = len(sessions) >= max(_RECURS, _OFTEN_MISSED * max(counts.uses, typed))
        if often and skill.command in place.listing.described:
            summary = (
                f"Reword the description of {dossier.name}: in {len(sessions)} sessions "
                "the model passed it over, and you had to ask for it."
            )
            command = _command_for("edit", place, skill)
            yield DraftAdvice(
                "reword", dossier.key, [dossier.name], summary, command, sessions, len(sessions)
            )

    def _most_repeated_failure(self, uses: Sequence[Episode]) -> int:
        """In how many of the newest sessions one command failed with one error."""
        by_class: dict[str, dict[str, Episode]] = defaultdict(dict)
        for use in uses:
            for moment in use.moments:
                if moment.kind == "failure" and moment.skill == use.skill:
                    by_class[moment.detail][use.id] = use
        # Failures of different classes are different failures, which needs no transcript to tell.
        suspects = {
            use.id: use
            for alike in by_class.values()
            if len({use.parent or use.session for use in alike.values()}) >= _RECURS
            for use in list(alike.values())[:_FAILURES_READ]
        }
        groups = self._history.failures(suspects.values()) if suspects else []
        return max((len(group.sessions) for group in groups), default=0)

    def _cost(self, dossier: Dossier) -> Iterator[DraftAdvice]:
        uses = self._present(dossier).uses
        spent = tokens_of(uses).total
        if spent <= _COSTLY_SHARE * self._all_tokens or len(uses) < _COSTLY_USES:
            return
        share = spent / self._skills_tokens
        summary = (
            f"See what {dossier.name} spends: {amount(tokens_per_use(uses) or 0)} tokens a use, "
            f"and {share:.0%} of all that your Skills took."
        )
        name = ["--", dossier.name] if dossier.name.startswith("-") else [dossier.name]
        command = command_line(["ak", "skills", "usage", *name])
        causes = [min(uses, key=lambda use: use.started).id]  # another one after each change
        yield DraftAdvice("cost", dossier.key, [dossier.name], summary, command, causes, share)

    def _install(self, dossier: Dossier) -> Iterator[DraftAdvice]:
        """A Skill that the host keeps being asked for, if a kit has it to install."""
        refused = [
            session
            for session, moment in dossier.activity.moments
            if moment.kind == "refused" and moment.time >= self._recent
        ]
        for place in self._dossiers.sessions:
            offer = place.in_kits.get(dossier.name)
            sessions = {session.id for session in refused if session.host == place.host.name}
            if offer and len(sessions) >= _RECURS and dossier.name not in place.by_name:
                summary = (
                    f"Install {dossier.name} from the kit {offer.kit}: "
                    f"it was called in {len(sessions)} sessions, and was not there."
                )
                command = skills_command("install", [f"{offer.kit}/{offer.alias}"], place)
                yield DraftAdvice(
                    "install",
                    dossier.key,
                    [dossier.name],
                    summary,
                    command,
                    sessions,
                    len(sessions),
                )
                return


def _is_forked(dossier: Dossier) -> bool:
    """Whether a changed copy has taken its place, which makes it an older version."""
    return any(
        other.fork_of == skill.alias.lower() and other.path != skill.path
        for place, skill in dossier.installs.items()
        for other in place.forks
    )


def _weight(troubles: Sequence[tuple[PastSession, Moment]]) -> float:
    """Each session counts once, so that one bad afternoon is no pattern."""
    said = {session.id for session, moment in troubles if moment.kind != "failure"}
    failed = {session.id for session, _ in troubles} - said
    return len(said) + _FAILURE_WEIGHT * len(failed)


def _is_learnable(place: HostFolder, uses: Sequence[Episode]) -> bool:
    projects = sorted({use.project for use in uses})
    return can_learn(place.folder, *projects) and place.host.model() is not None


def _command_for(verb: str, place: HostFolder, skill: Skill) -> str:
    """A user-wide Skill learns from all of the user's projects, and a project's from its own."""
    scope = [] if place.owns(skill) else ["--all-projects"]
    return skills_command(verb, [skill.command], place, *scope)
