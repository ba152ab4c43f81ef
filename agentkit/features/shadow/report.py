"""Summing up comparisons: where the rules and a model agreed, and which matched the labels."""

import heapq
import os
from collections import Counter, defaultdict, deque
from collections.abc import Iterator, Sequence

from agentkit.features.shadow.cases import ComparedCase, by_margin
from agentkit.features.shadow.figures import (
    Band,
    Experiment,
    ExperimentReport,
    Incomplete,
    Pairing,
    QuestionReport,
    Report,
)
from agentkit.features.shadow.labels import Labels
from agentkit.features.shadow.results import INVALID
from agentkit.features.shadow.runs import QuestionRun, Runs
from agentkit.features.shadow.sample import Sample, opening_of, sample_of
from agentkit.features.shadow.sheet import cases_to_label, sheet_of
from agentkit.features.shadow.statistics import Tally, agreement_interval, cohens_kappa
from agentkit.features.shadow.verdict import Contrast, accuracy, contrast, is_sure
from agentkit.features.shadow.wording import CaseWording, Wordings
from agentkit.sdk.errors import AkError, Exit, Notice
from agentkit.sdk.system import StrPath

_THRESHOLDS = (0.5, 0.7, 0.8, 0.9, 0.95, 0.99)
_NOTICE = (
    "This measures agreement on your own input. It does not show which side is correct, and "
    "it is no benchmark of a provider. Your rules' decisions were the effective ones."
)
_LABELLED_NOTICE = (
    "This measures agreement with your own labels, on your own input. It is no "
    "benchmark of a provider. Your rules' decisions were the effective ones."
)
_NOTHING_PAIRED = Notice("report.nothing_paired", "No request completed in both runs.")
_NO_STATE = Notice(
    "report.cases_unknown",
    "Some rows do not show their case. Give a batch's requests as --requests, or make the Shadow "
    "with keep_state=True.",
)


def build_report(
    results: StrPath,
    top: int = 5,
    *,
    second: StrPath | None = None,
    labels: StrPath | Sequence[StrPath] | None = None,
    to_label: bool = False,
    agreements: int = 0,
    requests: StrPath | None = None,
    threshold: float | None = None,
) -> Report:
    """Read a results file (`-` is standard input), keeping `top` disagreements a question.

    `second` is another run of the same requests, and `labels` files of the user's own answers.
    `to_label` asks for a sheet of the unlabelled disagreements and so many `agreements`, which
    shows each case from the batch's `requests`. `threshold` is the only confidence to try.
    """
    if threshold is not None and not 0 <= threshold <= 1:
        raise AkError("validation_failed", "The threshold must be 0 to 1.", Exit.USAGE)
    thresholds = _THRESHOLDS if threshold is None else (threshold,)
    runs = Runs([results] if second is None else [results, second], with_states=to_label)
    if not (runs.completed or runs.incomplete or runs.dropped):
        raise AkError(INVALID, "There are no results to report on.")
    wordings = Wordings(requests)
    if labels:
        runs.label(Labels([labels] if isinstance(labels, str | os.PathLike) else labels), wordings)

    experiments = tuple(
        ExperimentReport(
            **experiment._asdict(),
            run=run,
            completed=count,
            questions=tuple(
                _question_report(topic, top, thresholds, two_runs=second is not None)
                for topic in runs.topics
                if (topic.experiment, topic.run) == (experiment, run)
            ),
        )
        for (experiment, run), count in sorted(runs.completed.items())
    )
    pairings = tuple(_pairings(runs.topics)) if second else ()
    rows = _rows_to_label(runs.topics, agreements, wordings) if to_label else []
    warnings = list(runs.warnings)
    if second and not pairings:
        warnings.append(_NOTHING_PAIRED)
    if not all(wording.state for _, wording in rows):
        warnings.append(_NO_STATE)
    labelled = any(asked.against_labels for each in experiments for asked in each.questions)
    return Report(
        notice=_LABELLED_NOTICE if labelled else _NOTICE,
        results=runs.completed.total() + runs.incomplete.total(),
        completed=runs.completed.total(),
        dropped=runs.dropped,
        experiments=experiments,
        side_by_side=pairings,
        incomplete=tuple(Incomplete(*kind, n) for kind, n in sorted(runs.incomplete.items())),
        warnings=tuple(warnings),
        to_label=tuple(case for case, _ in rows),
        sheet=sheet_of(rows),
    )


def _question_report(
    topic: QuestionRun, top: int, thresholds: Sequence[float], *, two_runs: bool
) -> QuestionReport:
    cases = topic.cases
    agreeing = [case for case in cases if case.legacy == case.model]
    differing = _disagreements(cases)
    # Where only the other run differed, an agreement was labelled for that, and is a hard one.
    agreements = opening_of(agreeing) if two_runs else sample_of(agreeing)
    confusion = Counter((case.legacy, case.model) for case in cases)
    return QuestionReport(
        question=topic.name,
        compared=len(cases),
        agreed=len(agreeing),
        agreement=len(agreeing) / len(cases),
        interval=agreement_interval(_tallies(topic)),
        kappa=cohens_kappa(confusion),
        labels=topic.answers,
        confusion=dict(confusion),
        disagreements=tuple(heapq.nsmallest(top, differing.cases, key=by_margin)),
        against_labels=contrast(cases, differing),
        unlabelled_disagreements=sum(case.expected is None for case in differing.cases),
        by_confidence=tuple(
            band for least in thresholds if (band := _band(cases, differing, least))
        ),
        accuracy=accuracy(agreements, differing, thresholds),
    )


def _disagreements(cases: Sequence[ComparedCase]) -> Sample:
    return sample_of([case for case in cases if case.legacy != case.model])


def _tallies(topic: QuestionRun) -> Counter[Tally]:
    return Counter(
        Tally(sum(case.legacy == case.model for case in cases), len(cases))
        for cases in topic.by_result()
    )


def _band(cases: Sequence[ComparedCase], differing: Sample, least: float) -> Band | None:
    sure = [case for case in cases if is_sure(case, least)]
    if not sure:
        return None
    differing = differing.where(lambda case: is_sure(case, least))
    return Band(
        at_least=least,
        answers=len(sure),
        coverage=len(sure) / len(cases),
        agreed=len(sure) - len(differing.cases),
        against_labels=contrast(sure, differing),
    )


def _pairings(topics: Sequence[QuestionRun]) -> Iterator[Pairing]:
    for (name, first, second), pairs in _pairs(topics).items():
        # The first run takes the rules' place, as the side that the second is measured against.
        cases = [b._replace(legacy=a.model, expected=a.expected or b.expected) for a, b in pairs]
        by_rules = [b._replace(legacy=a.model, expected=a.legacy) for a, b in pairs]
        if against_rules := _contrast(by_rules):
            yield Pairing(
                question=name,
                first=first,
                second=second,
                same_answer=sum(a.model == b.model for a, b in pairs),
                against_rules=against_rules,
                against_labels=_contrast(cases),
            )


def _contrast(cases: Sequence[ComparedCase]) -> Contrast | None:
    return contrast(cases, _disagreements(cases))


def _pairs(
    topics: Sequence[QuestionRun],
) -> dict[tuple[str, Experiment, Experiment], list[tuple[ComparedCase, ComparedCase]]]:
    """The cases that both runs answered, by topic. A repeated request pairs off in turn."""
    waiting: defaultdict[object, deque[tuple[Experiment, ComparedCase]]] = defaultdict(deque)
    pairs = defaultdict(list)
    for topic in topics:
        for case, origin in zip(topic.cases, topic.origins, strict=True):
            if request := origin.request_digest or case.id:
                earlier = waiting[request, case.question]
                if topic.run == 1:
                    earlier.append((topic.experiment, case))
                elif earlier:
                    experiment, first = earlier.popleft()
                    pairs[topic.name, experiment, topic.experiment].append((first, case))
    return pairs


def _rows_to_label(
    topics: Sequence[QuestionRun], agreements: int, wordings: Wordings
) -> list[tuple[ComparedCase, CaseWording]]:
    rows = {
        case: (topic, origin)
        for topic in topics
        for case, origin in zip(topic.cases, topic.origins, strict=True)
    }
    found = []
    for case in cases_to_label(rows, agreements):
        topic, origin = rows[case]
        found.append((case, wordings.of(case, origin, topic.answers)))
    return found
