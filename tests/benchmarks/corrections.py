"""Precision and recall of the signals scanner on real turns labelled as corrections or not."""

from agentkit.sdk.evidence import AgentText, Interruption, Kind, Place, Turn, UserWords
from agentkit_scanner_signals import ak_evidence_scanners
from tests.benchmarks.harness import parser, print_table
from tests.benchmarks.turns import HALVES, read_labels, read_turns, share


def as_events(turn):
    """The turn as a reader would give it, as far as the data tells."""
    after = turn["after"]
    before = [] if after == "start" else [AgentText(1, turn["agent_said"])]
    if after in ("interruption", "rejection"):
        before.append(Interruption(2, rejected=after == "rejection"))
    place = Place.REJECTION if after == "rejection" else Place.PROMPT
    return Turn([UserWords(3, turn["text"], place)], before)


def scanner_finds(turn):
    (scanner,) = ak_evidence_scanners()
    return any(signal.kind is Kind.CORRECTION for signal in scanner.scan(as_events(turn)))


def keywords_find(turn):
    words = set(turn["text"].lower().replace(",", " ").split())
    return bool(words & {"no", "not", "don't", "wrong", "stop", "instead", "actually"})


METHODS = {
    "signals": scanner_finds,
    "rejections and interruptions": lambda turn: turn["after"] in ("interruption", "rejection"),
    "seven keywords": keywords_find,
}


def main():
    arguments = parser(__doc__)
    # Each look at the held-out half makes it less of a test, so it must be asked for.
    arguments.add_argument("--half", choices=HALVES, default="development")
    options = arguments.parse_args()
    labels = read_labels("corrections.csv")
    turns = read_turns(options.data, options.half)
    corrections = {turn["id"] for turn in turns if labels[turn["id"],]}
    rows = []
    for method, finds in METHODS.items():
        found = {turn["id"] for turn in turns if finds(turn)}
        right = len(found & corrections)
        precision, recall = share(right, len(found)), share(right, len(corrections))
        rows.append([options.half, len(turns), method, precision, recall])
    print_table(["Half", "Turns", "Method", "Precision", "Recall"], rows)


if __name__ == "__main__":
    main()
