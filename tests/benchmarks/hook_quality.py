"""What the hook's notes put before the model, what they cost, and how many are apt."""

import os
from collections import defaultdict
from functools import cache

from agentkit import Reminder
from tests.benchmarks import harness
from tests.benchmarks.suites import read_suite
from tests.benchmarks.turns import HALVES, read_labels, read_turns, session_of, share

APT = read_labels("suggestions.csv")


class Memory:
    def __init__(self):
        self.mentioned, self.past = set(), defaultdict(list)

    def came_up(self, skill):
        return skill in self.mentioned

    def outcomes(self, skill):
        return reversed(self.past[skill])


@cache
def routing_once():
    """The router, made to route each prompt only once however often it is replayed."""
    router = Reminder().router
    router.route = cache(router.route)
    return router


def reminder_at(budget):
    os.environ["SLASH_COMMAND_TOOL_CHAR_BUDGET"] = str(budget)
    reminder = Reminder()
    reminder.router = routing_once()
    return reminder


def replay(reminder, turns, once=True, is_used=None):
    """Each note as (turn, text, Skills). Without `is_used`, the hook learns nothing."""
    memory, session = Memory(), None
    for turn in turns:
        if session != (session := session_of(turn)) or not once:
            memory.mentioned = set()
        note, scores = reminder.note(turn["text"], memory)
        memory.mentioned.update(scores)
        for skill, score in scores.items() if is_used else ():
            memory.past[skill].append((score, bool(is_used((turn["id"], skill)))))
        if note:
            yield turn["id"], note, list(scores)


def never(pair):
    return False


def coverage(budget, cases, turns):
    reminder = reminder_at(budget)
    offered = {skill.command for skill in reminder.router.inferable}
    cases = [case for case in cases if offered.intersection(case.expect)]
    listed = [any(name in reminder.listed for name in case.expect) for case in cases]
    noted = [not reminder.note(case.intent).scores.keys().isdisjoint(case.expect) for case in cases]
    costs = [
        round(sum(len(note) for _, note, _ in replay(reminder, turns, True, used)) / len(turns))
        for used in (None, never)
    ]
    either = sum(map(max, listed, noted))
    return [f"{budget:,}", share(sum(listed), len(cases)), share(either, len(cases)), *costs]


def aptness(half, turns):
    reminder = reminder_at(10**7)
    for once in (False, True):
        for label, used in {
            "no": None,
            "no note is used": never,
            "apt notes are used": APT.get,
        }.items():
            pairs = [(turn, skills[0]) for turn, _, skills in replay(reminder, turns, once, used)]
            # A pair that has no label counts against the hook.
            apt = share(sum(APT.get(pair, False) for pair in pairs), len(pairs))
            unjudged = sum(pair not in APT for pair in pairs)
            yield [half, "yes" if once else "no", label, apt, unjudged]


def main():
    arguments = harness.parser(__doc__)
    arguments.add_argument("--half", choices=HALVES, default="held-out")
    options = arguments.parse_args()
    with harness.scratch() as sandbox:
        suite, turns = read_suite(options.data, "coding"), read_turns(options.data, options.half)
        harness.write_catalog(sandbox.claude_home / "skills", suite.catalog)
        os.environ.clear()
        os.environ.update(sandbox.env)
        os.chdir(sandbox.project)
        harness.print_table(
            ["Budget", "In the listing", "Or in the note", "Characters a prompt", "With learning"],
            [coverage(budget, suite.cases.values(), turns) for budget in (30_000, 8_000)],
        )
        harness.print_table(
            ["Half", "Once a session", "Learning", "Apt notes", "Not judged"],
            list(aptness(options.half, turns)),
        )


if __name__ == "__main__":
    main()
