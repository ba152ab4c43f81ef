"""How often the prompt hook's suggestion is inapt on real turns, and right on real requests."""

import os

from agentkit import Router, find_host
from agentkit.features.hook.prompt import request_in
from agentkit.features.hook.reminders import choose
from tests.benchmarks import harness
from tests.benchmarks.suites import read_suite
from tests.benchmarks.turns import HALVES, read_labels, read_turns, session_of, share


def hook(router, prompt):
    request = request_in(prompt, find_host())
    return (request and choose(router, request)) or None


def plain_route(router, prompt):
    return next((each.skill.command for each in router.route(prompt).candidates), None)


METHODS = {"hook": hook, "plain route": plain_route}


def replay(router, turns):
    """Each suggestion as (turn, Skill), and only those that are new to their session."""
    every, first = [], {}
    for turn in turns:
        if skill := hook(router, turn["text"]):
            every.append((turn["id"], skill))
            first.setdefault((session_of(turn), skill), (turn["id"], skill))
    return {"each prompt alone": every, "once a session": list(first.values())}


def real_turns(router, data, halves):
    apt = read_labels("suggestions.csv")
    for half in halves:
        turns = read_turns(data, half)
        for label, pairs in replay(router, turns).items():
            # A pair that has no label counts against the hook.
            inapt = sum(not apt.get(pair) for pair in pairs)
            unjudged = sum(pair not in apt for pair in pairs)
            yield [half, label, len(pairs), share(inapt, len(turns)), unjudged]


def requests(router, cases):
    for name, method in METHODS.items():
        answers = [(method(router, case.intent), case.expect) for case in cases]
        hits = [skill in expected for skill, expected in answers if expected]
        offers = [skill is not None for skill, expected in answers if not expected]
        yield [name, share(sum(hits), len(hits)), share(sum(offers), len(offers))]


def main():
    arguments = harness.parser(__doc__)
    arguments.add_argument("--half", choices=HALVES, help="measure only this half")
    options = arguments.parse_args()
    with harness.scratch() as sandbox:
        suite = read_suite(options.data, "coding")
        harness.write_catalog(sandbox.claude_home / "skills", suite.catalog)
        os.environ.clear()
        os.environ.update(sandbox.env)
        router = Router.load(sandbox.project, include_internal=True)
        harness.print_table(
            ["Half", "Replayed", "Suggestions", "Prompts with an inapt one", "Not judged"],
            list(real_turns(router, options.data, [options.half] if options.half else HALVES)),
        )
        harness.print_table(
            ["Method", "Top-1", "False offers"], list(requests(router, suite.cases.values()))
        )


if __name__ == "__main__":
    main()
