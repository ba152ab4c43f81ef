"""How often the prompt hook's suggestion is inapt on real turns, and right on real requests."""

import os

from agentkit.hook.request import request_in
from agentkit.hook.suggestion import choose
from agentkit.routing.router import Router
from tests.benchmarks import harness
from tests.benchmarks.turns import HALVES, read_labels, read_turns, session_of, share


def hook(router, prompt):
    request = request_in(prompt)
    return choose(router, request) if request else None


def plain_route(router, prompt):
    return next((each.skill.command for each in router.route(prompt).candidates), None)


METHODS = {"hook": hook, "plain route": plain_route}


def replay(router, method, turns):
    """Each suggestion as (turn, Skill), and those that are the first of a session's for a Skill."""
    every, first = [], {}
    for turn in turns:
        if skill := method(router, turn["text"]):
            every.append((turn["id"], skill))
            first.setdefault((session_of(turn), skill), (turn["id"], skill))
    return every, list(first.values())


def real_turns(router, data, halves):
    apt = read_labels("suggestions.csv")
    for half in halves:
        turns = read_turns(data, half)
        for name, method in METHODS.items():
            every, first = replay(router, method, turns)
            counted = {name: every} | ({"hook, once a session": first} if method is hook else {})
            for label, pairs in counted.items():
                # A pair that nobody has judged counts against the hook.
                inapt = sum(not apt.get(pair) for pair in pairs)
                unjudged = sum(pair not in apt for pair in pairs)
                yield [half, label, len(pairs), share(inapt, len(turns)), unjudged]


def requests(router, data):
    cases = harness.read_lines(data / "routing" / "coding" / "cases.jsonl")
    for name, method in METHODS.items():
        answers = [(method(router, case["intent"]), case["expect"]) for case in cases]
        hits = [skill in expected for skill, expected in answers if expected]
        offers = [skill is not None for skill, expected in answers if not expected]
        yield [name, share(sum(hits), len(hits)), share(sum(offers), len(offers))]


def main():
    arguments = harness.parser(__doc__)
    arguments.add_argument("--half", choices=HALVES, help="measure only this half")
    options = arguments.parse_args()
    with harness.scratch() as sandbox:
        catalog = harness.read_catalog(options.data, "coding")
        harness.write_catalog(sandbox.claude_home / "skills", catalog)
        os.environ.clear()
        os.environ.update(sandbox.env)
        router = Router.load(sandbox.project)
        harness.print_table(
            ["Half", "Method", "Suggestions", "Prompts with an inapt one", "Not judged"],
            list(real_turns(router, options.data, [options.half] if options.half else HALVES)),
        )
        harness.print_table(
            ["Method", "Top-1", "False offers"], list(requests(router, options.data))
        )


if __name__ == "__main__":
    main()
