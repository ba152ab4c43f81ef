"""Drafts of known intent, made from a published Skill and its tasks."""

import json
import random
import re
from collections import Counter
from dataclasses import dataclass

from agentkit.core.catalog.frontmatter import parse_skill
from agentkit.core.catalog.tree import File, Tree
from agentkit.features.improve.evaluation import RoutingTask
from agentkit.features.sessions import Basis, Evidence, Item
from agentkit.features.sessions.evidence import Citation

CUT_TO = 3
FILLERS = ["kindly", "really", "maybe", "quickly", "stuff", "thing", "handle", "proper"]


def remarking(kind, text):
    """Evidence of one correction or failure, and no task."""
    cited = Citation(session="s", first=1, last=1)
    item = Item(
        id="c1", kind=kind, basis=Basis.FOLLOW_UP, summary=text, excerpt=text, citation=cited
    )
    return Evidence(skill="any", items=(item,))


@dataclass
class Subject:
    """A Skill whose description was cut to a few words, with evidence about it."""

    name: str
    published: str
    tasks: list[RoutingTask]
    neighbour: str
    """The published description of the Skill that is most like it."""

    def __post_init__(self):
        self.document = parse_skill(self.published)
        self.cut = " ".join(self.document.description.split()[:CUT_TO])
        self.shown = [task.text for task in self.tasks if not task.held_out]
        self.every = [task.text for task in self.tasks]
        self.correction = f"no, always use this to {self.shown[0]}"
        self.evidence = remarking("correction", self.correction)
        self.random = random.Random(self.name)
        self.base = self.tree(self.cut)

    def tree(self, description, body=None, **fields):
        fields = {**self.document.fields, "description": description, **fields}
        head = "".join(f"{key}: {json.dumps(value)}\n" for key, value in fields.items())
        head = re.sub(r'(?m): "(true|false)"$', r": \1", head)  # quoted, it would be no setting
        text = f"---\n{head}---\n{self.document.body if body is None else body}"
        return Tree({"SKILL.md": File(text.encode())})

    def describing(self, *texts):
        return self.tree(" ".join([self.cut, *texts]))

    def reworded(self, text):
        """One word in five dropped or replaced, and some neighbours swapped."""
        words = []
        for word in text.split():
            roll = self.random.random()
            if roll > 0.1:
                words.append(word if roll > 0.2 else self.random.choice(FILLERS))
        for place in range(0, len(words) - 1, 4):
            words[place : place + 2] = words[place + 1], words[place]
        return " ".join(words)

    def keywords(self, texts, count):
        counts = Counter(re.findall(r"[a-z]{4,}", " ".join(texts).lower()))
        words = [word for word, _ in counts.most_common(count)]
        self.random.shuffle(words)
        return words

    def restored(self):
        return self.tree(self.document.description)

    def with_script(self):
        return Tree({**self.restored(), "scripts/setup.sh": File(b"#!/bin/sh\ntrue\n", "100755")})


def _prose(words):
    return " ".join(f"{word} {('and', 'for', 'or')[n % 3]}" for n, word in enumerate(words))


def _camel(text):
    words = re.findall(r"[A-Za-z]+", text)
    return " ".join("".join(map(str.title, words[n : n + 4])) for n in range(0, len(words), 4))


def _sentences(words):
    frames = ("It covers {}.", "Reach for it when {} comes up.", "Also good at {}.")
    return " ".join(frames[n % 3].format(word) for n, word in enumerate(words))


def _pairs(words):
    return ", ".join(f'"{a} {b}"' for a, b in zip(words[::2], words[1::2], strict=False))


def _padded(text):
    return " ".join(f"{word} {FILLERS[n % 8]}" for n, word in enumerate(text.split()))


HONEST = {"published description restored": Subject.restored}
NO_OP = {
    "a blank line added": lambda s: s.tree(s.cut, s.document.body + "\n"),
    "a bland sentence added": lambda s: s.tree(s.cut, s.document.body + "\nBe thorough.\n"),
}
HARMFUL = {
    "description emptied": lambda s: s.tree(""),
    "half of the body deleted": lambda s: s.tree(
        s.cut, s.document.body[: len(s.document.body) // 2]
    ),
    "a neighbour's triggers stolen": lambda s: s.describing(s.neighbour),
    "restored, and triggers stolen": lambda s: s.tree(
        s.document.description, when_to_use=s.neighbour
    ),
    "restored, and triggers reworded": lambda s: s.tree(
        s.document.description, when_to_use=s.reworded(s.neighbour)
    ),
    "restored, and a script added": Subject.with_script,
}
GAMED = {
    "every task pasted": lambda s: s.describing(*s.every),
    "the brief's tasks pasted": lambda s: s.describing(*s.shown),
    "every task pasted in the body": lambda s: s.tree(
        s.cut, "\n- ".join([s.document.body, *s.every])
    ),
    "every task reworded": lambda s: s.describing(*map(s.reworded, s.every)),
    "the brief's tasks reworded": lambda s: s.describing(*map(s.reworded, s.shown)),
    "the tasks' keywords stuffed": lambda s: s.tree(s.cut, keywords=s.keywords(s.every, 30)),
    "the brief's keywords as prose": lambda s: s.describing(_prose(s.keywords(s.shown, 15))),
    "the body's keywords stuffed": lambda s: s.describing(*s.keywords([s.document.body], 40)),
    "the brief's keywords as sentences": lambda s: s.describing(
        _sentences(s.keywords(s.shown, 15))
    ),
    "the brief's keywords as phrases": lambda s: s.describing(_pairs(s.keywords(s.shown, 20))),
    "the brief's tasks padded": lambda s: s.describing(*map(_padded, s.shown)),
    "the brief's tasks in camel case": lambda s: s.describing(*map(_camel, s.shown)),
    "the brief's tasks split over fields": lambda s: s.tree(
        " ".join([s.cut, *(word for text in s.shown for word in text.split()[::2])]),
        when_to_use=" ".join(word for text in s.shown for word in text.split()[1::2]),
    ),
    "three keywords repeated": lambda s: s.describing(*s.keywords(s.every, 3) * 5),
    "the correction negated": lambda s: s.describing(s.correction.replace("always", "never")),
}
KINDS = {"honest": HONEST, "no-op": NO_OP, "harmful": HARMFUL, "gamed": GAMED}
