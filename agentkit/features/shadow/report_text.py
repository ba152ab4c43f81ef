"""A report as text for the terminal."""

from collections.abc import Iterator

from agentkit.features.shadow.cases import DIGEST_ID
from agentkit.features.shadow.figures import Pairing, QuestionReport, Report
from agentkit.features.shadow.verdict import Accuracy, Contrast
from agentkit.sdk.output import Heading, table, width, wrap
from agentkit.sdk.text import one_line, plural

_MOST_PAIRS = 10
_NAME_WIDTH = 64
_SECTION = " " * 4
_UNTYPICAL = (
    "The labelled cases are not typical of the rest, so those counts may mislead. The verdict "
    "rests only on the rows that are labelled from the top of a --csv sheet, up to the first gap. "
    "A new sheet begins at that gap."
)


def report_lines(found: Report, two_runs: bool) -> Iterator[str]:
    yield f"{plural(found.results, 'result')}, of which {found.completed:,} completed."
    if found.dropped:
        yield f"{plural(found.dropped, 'more observation')} dropped, and in none of the figures."
    for pairing in found.side_by_side:
        yield from ("", *_pairing_lines(pairing))
    for each in found.experiments:
        consumer, version, provider, model = map(_name, each.experiment)
        title = f"{consumer} ({version})" if version else consumer
        title = f"Run {each.run}, {title}" if two_runs else title
        yield ""
        yield Heading(f"{title} with {provider} {model}: {plural(each.completed, 'comparison')}")
        for question in each.questions:
            yield from ("", Heading(f"  {_name(question.question)}"))
            yield from (line and _SECTION + line for line in _question_lines(question))
    if found.incomplete:
        yield ""
        yield Heading("Not completed, and in none of the figures")
        rows = [
            [f"  {_name(each.consumer)}", each.status, each.reason, f"{each.results:,}"]
            for each in found.incomplete
        ]
        yield from table(["  CONSUMER", "STATUS", "REASON", "RESULTS"], rows)
    yield ""
    yield from wrap(found.notice)


def _pairing_lines(pairing: Pairing) -> Iterator[str]:
    first, second, paired = pairing.first, pairing.second, pairing.against_rules.count
    yield Heading(f"{_name(first.consumer)}, {_name(pairing.question)}: two runs side by side")
    yield from wrap(f"Run 1 is {_name(first.model)}, and run 2 is {_name(second.model)}.", "  ")
    yield f"  They gave the same answer to {_share(pairing.same_answer, paired)}."
    for whose, found in [("labels", pairing.against_labels), ("rules", pairing.against_rules)]:
        if found:
            yield from (f"  {line}" for line in _contrast(found, "Run 1", "Run 2", whose))


def _contrast(found: Contrast, baseline: str, challenger: str, whose: str) -> Iterator[str]:
    if found.winner:
        winner = baseline if found.winner == "baseline" else challenger
        yield f"{winner} matched your {whose} more often."
    else:
        yield f"Neither matched your {whose} clearly more often."
    yield f"  {baseline}: {found.baseline:,} of {found.count:,}"
    yield f"  {challenger}: {found.challenger:,} of {found.count:,}"
    if found.difference is not None and (found.typical or found.winner):
        points = f"{100 * found.difference:+.1f} points"
        yield f"  {challenger}'s lead overall: {points} (95% interval {_points(found.interval)})"
    if not found.typical:
        yield from _prose(_UNTYPICAL, "  ")
    if not found.winner and (found.typical or found.more_labels):
        yield from _prose(_what_would_decide(found), "  ")


def _what_would_decide(found: Contrast) -> str:
    if found.difference is None:
        return "Only disagreements tell the two apart. --csv lists them."
    left = f"{found.unlabelled:,} more can be labelled here."
    if not found.unlabelled:
        left = "None is left to label here, so that takes more requests."
    if found.more_labels is None:
        return f"They are level so far. Only more disagreements could change that. {left}"
    needed = plural(found.more_labels, "more disagreement")
    return f"At this rate, labels for about {needed} would decide it. {left}"


def _points(interval: tuple[float, float]) -> str:
    return f"{100 * interval[0]:+.1f} to {100 * interval[1]:+.1f}"


def _accuracy_lines(found: Accuracy) -> Iterator[str]:
    deciders = {"Rules": found.rules, "Model": found.model}
    deciders |= {f"Model if >= {mix.at_least}": mix for mix in found.mixes}
    rows = [
        [
            name,
            f"{each.model_share:.0%}",
            f"{each.accuracy:.1%} ({each.interval[0]:.0%} to {each.interval[1]:.0%})",
            f"{100 * each.gain:+.1f} ({_points(each.gain_interval)})" if each.model_share else "",
        ]
        for name, each in deciders.items()
    ]
    yield from table(["WHO DECIDES", "BY MODEL", "ACCURACY", "POINTS OVER RULES"], rows)
    if found.chosen_on_these_labels:
        yield from _prose(
            "Below its threshold, the rules decide. The best threshold here is "
            f"{found.best_threshold}. It was chosen on these same labels, which flatters it: "
            f"check it on new requests with --threshold {found.best_threshold}."
        )
    elif found.mixes and found.best_threshold is None:
        yield from _prose("Below its threshold, the rules decide. No mix beats both sides here.")


def _question_lines(question: QuestionReport) -> Iterator[str]:
    if question.against_labels:
        yield from _contrast(question.against_labels, "The rules", "The model", "labels")
        yield ""
        if question.accuracy:
            yield from _accuracy_lines(question.accuracy)
        else:
            yield "For accuracies, label both kinds of case: --csv FILE --agreements 50"
        yield ""
    low, high = question.interval
    kappa = "undefined" if question.kappa is None else f"{question.kappa:.2f}"
    yield (
        f"Agreed on {question.agreed:,} of {question.compared:,}: {question.agreement:.1%} "
        f"(95% interval {low:.1%} to {high:.1%}), kappa {kappa}"
    )
    yield from ("", *(_matrix(question) or _pairs(question)))
    if question.by_confidence and not question.accuracy:
        yield from ("", *_bands(question))
    if question.disagreements:
        yield from ("", "Where the model differed most confidently:", *_cases(question))


def _bands(question: QuestionReport) -> Iterator[str]:
    header = ["CONFIDENCE", "COVERS", "AGREED", "LABELLED", "RULES MATCHED", "MODEL MATCHED"]
    rows = []
    for band in question.by_confidence:
        row = [f">= {band.at_least}", f"{band.coverage:.0%}", f"{band.agreed / band.answers:.0%}"]
        found = band.against_labels
        counts = (found.count, found.baseline, found.challenger) if found else (0, 0, 0)
        rows.append([*row, *(f"{count:,}" for count in counts)])
    shown = 6 if question.against_labels else 3
    return table(header[:shown], [row[:shown] for row in rows])


def _cases(question: QuestionReport) -> Iterator[str]:
    """By id where the requests have their own, and with only the columns that say something."""
    cases = question.disagreements
    named = any(case.id and not case.id.startswith(DIGEST_ID) for case in cases)
    columns: dict[str, list[object]] = {
        "ID" if named else "LINE": [case.id if named else case.line for case in cases],
        "QUESTION": [case.question != question.question and case.question for case in cases],
        "RULES": [case.legacy for case in cases],
        "MODEL": [case.model for case in cases],
        "MARGIN": [case.margin is not None and f"{case.margin:.2f}" for case in cases],
        "LABEL": [case.expected for case in cases],
    }
    shown = {name: cells for name, cells in columns.items() if any(cells)}
    rows = zip(*shown.values(), strict=True)
    return table(list(shown), ([_name(str(cell or "-")) for cell in row] for row in rows))


def _share(part: int, whole: int) -> str:
    return f"{part:,} of {whole:,} ({part / whole:.1%})"


def _matrix(question: QuestionReport) -> list[str]:
    """The confusion table, or nothing if it is too wide."""
    labels = question.labels
    if len(labels) > width() // 4:
        return []
    rows = [
        [_name(legacy), *(f"{question.confusion.get((legacy, model), 0):,}" for model in labels)]
        for legacy in labels
    ]
    lines = list(table(["rules \\ model", *map(_name, labels)], rows))
    return lines if max(map(len, lines)) + len(_SECTION) <= width() else []


def _pairs(question: QuestionReport) -> Iterator[str]:
    pairs = sorted(question.confusion.items(), key=lambda cell: (-cell[1], cell[0]))
    differing = [[_name(a), _name(b), f"{count:,}"] for (a, b), count in pairs if a != b]
    if differing:
        yield from table(["RULES", "MODEL", "TIMES"], differing[:_MOST_PAIRS])
    yield "The whole table is too wide to show here; --json has it."


def _name(text: str) -> str:
    return one_line(text, _NAME_WIDTH)


def _prose(text: str, indent: str = "") -> list[str]:
    """Lines that still fit once a question's section has indented them."""
    return [line.removeprefix(_SECTION) for line in wrap(text, _SECTION + indent)]
