"""The results of one or two runs, read for a report and sorted into topics."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property, partial
from itertools import groupby

from agentkit.features.shadow.cases import ComparedCase, RequestIds, cases_of
from agentkit.features.shadow.figures import Experiment
from agentkit.features.shadow.labels import Labels
from agentkit.features.shadow.pending import unwritten
from agentkit.features.shadow.results import (
    Dropped,
    StoredResult,
    journal_of,
    read_results,
    whole_lines,
)
from agentkit.features.shadow.wording import Origin, Wordings
from agentkit.sdk.errors import Notice
from agentkit.sdk.system import StrPath
from agentkit.sdk.text import plural

_UNFINISHED = Notice(
    "report.batch_unfinished",
    "The batch is still running or was killed, so results are missing. Run it to its end.",
)


@dataclass
class QuestionRun:
    """One question, or all those that are pooled, as one model answered it in one run."""

    name: str
    experiment: Experiment
    run: int
    cases: list[ComparedCase] = field(default_factory=list)
    origins: list[Origin] = field(default_factory=list)
    """One for each case."""

    def by_result(self) -> Iterator[list[ComparedCase]]:
        pairs = zip(self.cases, self.origins, strict=True)
        for _, group in groupby(pairs, key=lambda pair: pair[1].line):
            yield [case for case, _ in group]

    @cached_property
    def answers(self) -> tuple[str, ...]:
        """Those that a side gave, in the question's order if that is known."""
        given = {answer for case in self.cases for answer in (case.legacy, case.model)}
        menus = dict.fromkeys(origin.options for origin in self.origins)
        ordered = dict.fromkeys([*(each for menu in menus for each in menu), *sorted(given)])
        return tuple(answer for answer in ordered if answer in given)


class Runs:
    """Reads the files a line at a time, and keeps of each result only what a report needs."""

    def __init__(self, files: Sequence[StrPath], *, with_states: bool) -> None:
        self._with_states = with_states
        self.completed: Counter[tuple[Experiment, int]] = Counter()
        self.incomplete: Counter[tuple[str, str, str]] = Counter()
        self.dropped = 0
        self.warnings: list[Notice] = []
        self._topics: dict[tuple[str, Experiment, int], QuestionRun] = {}
        self._shared = cache(lambda value: value)  # one copy of what most results repeat
        for run, file in enumerate(files, 1):
            self._read(file, run)
            self._add_unwritten(file)
        if any(journal_of(file).exists() for file in files):
            self.warnings.append(_UNFINISHED)

    @property
    def topics(self) -> list[QuestionRun]:
        """The first run's before the second's."""
        return list(self._topics.values())

    def label(self, labels: Labels, wordings: Wordings) -> None:
        """Give each case its label."""
        for topic in self.topics:
            topic.cases = [
                labels.join(case, partial(wordings.options, case, origin, topic.answers))
                for case, origin in zip(topic.cases, topic.origins, strict=True)
            ]
        if labels.is_empty:
            self.warnings.append(Notice("report.no_labels", "No `expected` cell is filled in."))
        if places := list(labels.unused.values()):
            count = plural(len(places), "label")
            message = f"{places[0]}: no completed result has its id and question ({count} in all)."
            self.warnings.append(Notice("report.labels_unused", message))

    def _read(self, file: StrPath, run: int) -> None:
        is_unfinished = journal_of(file).exists() and os.path.isfile(file)
        ids = RequestIds()
        for line, result in read_results(file, whole_lines(file) if is_unfinished else None):
            if isinstance(result, Dropped):
                self.dropped += result.count
            elif result.status != "completed":
                reason = str(result.fallback_reason or "")
                self.incomplete[result.consumer, result.status, reason] += 1
            else:
                self._add_completed(run, line, result, ids.of(result))
        if ids.reused:
            message = (
                f"{plural(ids.reused, 'result')} had the id of an earlier, different request. "
                "Each is labelled apart, under the longer id that --csv gives it."
            )
            self.warnings.append(Notice("report.ids_reused", message))

    def _add_completed(self, run: int, line: int, result: StoredResult, id: str | None) -> None:
        asked, version = result.provenance, self._shared(result.profile_version)
        model = asked.resolved_model or asked.requested_model or ""
        experiment = Experiment(result.consumer, version or "", asked.provider or "", model)
        self.completed[experiment, run] += 1
        state = result.kept.state if result.kept and self._with_states else None
        for case in cases_of(result, line, id):
            key = (result.topics or {}).get(case.question, case.question), experiment, run
            if key not in self._topics:
                self._topics[key] = QuestionRun(*key)
            options = self._shared(_options_in(result, case.question))
            origin = Origin(line, version, result.request_digest, options, state)
            self._topics[key].cases.append(case)
            self._topics[key].origins.append(origin)

    def _add_unwritten(self, file: StrPath) -> None:
        if count := unwritten(file):
            self.dropped += count
            message = (
                f"{plural(count, 'observation')} had no result when the program was stopped, or "
                "none yet if it still runs. They count as dropped."
            )
            self.warnings.append(Notice("report.observations_unwritten", message))


def _options_in(result: StoredResult, question: str) -> tuple[str, ...]:
    """The ids of the question's options, if the result tells them."""
    answer = (result.answers or {})[question]
    if answer.kind == "yes_no":
        return "true", "false"
    kept = result.kept.options if result.kept else {}
    return tuple(answer.probabilities or kept.get(question, ()))
