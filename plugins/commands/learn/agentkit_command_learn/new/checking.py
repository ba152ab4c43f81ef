"""Taking in an answer on new Skills: each proposal is checked, and those that pass are stored."""

import heapq
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from itertools import chain, zip_longest
from typing import NamedTuple

from agentkit import Candidate, find_project, load_redactor
from agentkit.sdk.errors import AkError
from agentkit.sdk.redaction import PRIVATE
from agentkit.sdk.text import one_line, printable
from agentkit_command_learn.answers import read_answer, read_claim
from agentkit_command_learn.lessons import UnfitError, short_digest
from agentkit_command_learn.new.answers import MOST_PROPOSALS, SkillClaim
from agentkit_command_learn.new.drafting import candidate_of, proposed_text
from agentkit_command_learn.new.suggestions import Occurrence, Offer, Suggestion, Suggestions
from agentkit_command_learn.new.survey import JobSurvey
from agentkit_command_learn.new.wording import terms_in

_MARKER = "[redacted-"
_MOST_REQUESTS = 30
_SAME_JOB = 0.7


class NewIntake(NamedTuple):
    """What one answer came to."""

    suggestions: tuple[Suggestion, ...]
    dropped: tuple[str, ...]
    """For each bad proposal, the reason."""


def take_answer(survey: JobSurvey, offer: Offer, text: str) -> NewIntake:
    """Check and store a model's answer. Raises AkError if it is no answer at all."""
    items = read_answer(text, "proposals")
    known = Suggestions.read().suggestions
    found: list[Suggestion] = []
    dropped = []
    for item in items:
        try:
            if len(found) == MOST_PROPOSALS:
                raise UnfitError(f"an answer may hold only {MOST_PROPOSALS}")
            suggestion = _suggestion(survey, offer, read_claim(item, SkillClaim))
            if any(_repeats(suggestion, each) for each in (*known, *found)):
                raise UnfitError(f"{one_line(suggestion.name, 64)} was proposed before")
            vetted(suggestion)
        except UnfitError as error:
            dropped.append(str(error))
        else:
            found.append(suggestion)
    answered = {survey.key: offer.newest} if offer.newest else {}

    def add(stored: Suggestions) -> Suggestions:
        return stored.adding(found).model_copy(update={"answered": stored.answered | answered})

    if found or not items:  # an answer with nothing but bad proposals is as good as none
        Suggestions.update(add)
    return NewIntake(tuple(found), tuple(dropped))


def vetted(suggestion: Suggestion) -> Candidate:
    """The candidate that it would be. Raises UnfitError if it is blocked.

    One that would take another Skill's requests is kept, for the user to see and narrow.
    """
    try:
        candidate = candidate_of(suggestion, proposed_text(suggestion), dry_run=True)
    except AkError as error:
        raise UnfitError(f"the gate refuses it: {error.message.removesuffix('.')}") from None
    if candidate.evaluation.verdict == "blocked":
        reasons = " ".join(candidate.evaluation.reasons).removesuffix(".")
        raise UnfitError(f"the gate refuses it: {reasons}")
    return candidate


def _repeats(suggestion: Suggestion, earlier: Suggestion) -> bool:
    """Whether it is the same, or is for much the same requests as one that was dismissed."""
    own, other = set(suggestion.occurrences), set(earlier.occurrences)
    is_alike = len(own & other) >= _SAME_JOB * len(own | other)
    return suggestion.id == earlier.id or (earlier.dismissed and is_alike)


def _suggestion(survey: JobSurvey, offer: Offer, claim: SkillClaim) -> Suggestion:
    occurrences = _cited(offer, claim.evidence)
    # The model has not read an installed Skill's steps, and what it added could contradict them.
    body = claim.body if claim.kind == "new" else ""
    if _MARKER in claim.description + body:
        raise UnfitError("it would write a redaction marker into the Skill")
    projects = Counter(each.project for each in occurrences)
    directory = projects.most_common(1)[0][0]
    name = claim.name.strip()
    if claim.kind == "change":
        project = _project_of_installed(survey, name, projects)
    elif name.casefold() in {used.rpartition(":")[2] for used in survey.uses}:
        raise UnfitError(f"you already use a Skill named {one_line(name)}")
    else:
        project = directory if len(projects) == 1 and _is_project(directory) else None
    # A Skill is created once, but may be changed in several ways.
    change = (claim.description, claim.automatic) if claim.kind == "change" else ()
    return Suggestion(
        id=short_digest(claim.kind, name.casefold(), project, survey.scope.host.name, *change),
        kind=claim.kind,
        name=name,
        confidence=claim.confidence,
        reason=one_line(load_redactor(*PRIVATE).redact(printable(claim.reason)).text),
        description=one_line(printable(claim.description)),
        body=printable(body).replace("\r\n", "\n").strip(),
        automatic=claim.automatic and claim.kind == "change",
        runtime=survey.scope.host.name,
        project=project,
        directory=project or directory,
        occurrences=occurrences,
        requests=survey.words_of(occurrences[:_MOST_REQUESTS]),
        others=_served_alike(survey, claim.description) if claim.kind == "new" else {},
    )


def _cited(offer: Offer, ids: Sequence[str]) -> tuple[Occurrence, ...]:
    """One from each id in turn, so that the first few show all the ways of asking."""
    if not set(ids) <= offer.evidence.keys():
        raise UnfitError("it cites a group or a request that the model was not shown")
    rounds = zip_longest(*(offer.evidence[each] for each in ids))
    occurrences = tuple(dict.fromkeys(filter(None, chain.from_iterable(rounds))))
    if len({each.session for each in occurrences}) < 2:
        raise UnfitError("it cites nothing that came up in more than one session")
    return occurrences


def _project_of_installed(survey: JobSurvey, name: str, asked_in: Counter[str]) -> str | None:
    """None for a user-wide Skill. Of several by that name, that where it was asked for most."""
    homes = [project for skill, project in survey.installed.items() if skill.alias == name]
    if not homes:
        raise UnfitError(f'it changes "{one_line(name, 64)}", which is not installed')
    return max(homes, key=lambda project: asked_in[project or ""])


def _is_project(folder: str) -> bool:
    """Sessions also start in the home folder, or in one that is gone by now."""
    with suppress(AkError):
        return find_project(folder, or_folder=True) is not None
    return False


def _served_alike(survey: JobSurvey, description: str) -> dict[str, str]:
    """The served requests that share most terms with a description, each with its Skill."""
    shared = set(terms_in(description)).intersection
    alike = {text: len(shared(terms_in(text))) for text in survey.served}
    most = heapq.nlargest(_MOST_REQUESTS, filter(alike.get, alike), key=alike.__getitem__)
    return {text: survey.served[text] for text in most}
