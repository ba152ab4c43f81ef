"""A fork's alias and frontmatter, and its standing in for its original."""

import pytest

from agentkit import Router, roll_back
from agentkit.core.catalog.tree import File, Tree
from agentkit.features.improve.base import resolve_base
from agentkit.features.improve.forks import fork_alias, forked
from tests.evolution.scene import BEFORE, Scene, approve

MARK = 'fork-of: "ops:x"'
BLOCK = f"metadata:\n  {MARK}\n"


def fork(content):
    return forked(Tree({"SKILL.md": File(content)}), "x", "ops:x")["SKILL.md"].content


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("name: ak-x # mine\nd: e\n", f"name: x # mine\nd: e\n{BLOCK}"),
        ("name: >\n  ak-x\nd: |\n  name: y\n", f"name: x\nd: |\n  name: y\n{BLOCK}"),
        ("d: a name: b\n'name': Two words\n", f"d: a name: b\n'name': x\n{BLOCK}"),
        ("hint: [a] [b]\nname:\n", f"hint: [a] [b]\nname: x\n{BLOCK}"),
        ("  d: é\n", f"  name: x\n  d: é\n  metadata:\n    {MARK}\n"),
        ("metadata:\n  name: y\n", f"name: x\n{BLOCK}  name: y\n"),
        (
            "metadata: # c\n\n# d\n    a: b\n",
            f"name: x\nmetadata: # c\n    {MARK}\n\n# d\n    a: b\n",
        ),
        ("metadata:\nd: e\n", f"name: x\n{BLOCK}d: e\n"),
        ("metadata: null\n", f"name: x\nmetadata: {{{MARK}}}\n"),
        ("metadata: {}\n", f"name: x\nmetadata: {{{MARK}, }}\n"),
        (
            'metadata:\n  {\n  "a": {"b": 1}\n  }\n',
            f'name: x\nmetadata:\n  {{{MARK}, \n  "a": {{"b": 1}}\n  }}\n',
        ),
        ("metadata:\n  fork-of: ak-y # c\n", f"name: x\nmetadata:\n  {MARK} # c\n"),
        ("metadata: {a: b, fork-of: y}\n", f"name: x\nmetadata: {{a: b, {MARK}}}\n"),
        ("fork-of: y\nmetadata:\n  a: b\n", f"name: x\nfork-of: y\n{BLOCK}  a: b\n"),
        ("{name: y, d: e}\n", f"{{metadata: {{{MARK}}}, name: x, d: e}}\n"),
        ("metadata: [a]\n", "name: x\nmetadata: [a]\n"),
        ("metadata: words\n", "name: x\nmetadata: words\n"),
    ],
)
def test_a_fork_changes_only_its_name_and_its_mark(before, after):
    for opening, newline in (("", "\n"), ("\ufeff", "\r\n"), ("\n", "\n"), ("", "\r")):
        old, new = (
            f"{opening}--- \n{head}---\nname: y {{\n".replace("\n", newline).encode() + b"\xff"
            for head in (before, after)
        )
        assert fork(old) == new
        assert fork(new) == new


def test_a_fork_without_frontmatter_is_given_some():
    assert fork("\ufeffText\n".encode()).decode() == f"\ufeff---\nname: x\n{BLOCK}---\nText\n"


@pytest.mark.parametrize(
    ("alias", "taken", "expected"),
    [
        ("ak-plan", [], "plan"),
        ("ak-ak-plan", [], "plan"),
        ("ak-plan", ["Plan"], "my-plan"),
        ("ops:rollout", [], "my-rollout"),
        ("pdf", ["my-pdf"], "my-pdf-2"),
    ],
)
def test_a_fork_gets_a_free_alias(alias, taken, expected):
    assert fork_alias(alias, taken) == expected


def offered():
    return [each.skill.alias for each in Router.load().route(BEFORE).candidates]


@pytest.mark.parametrize("kind", ["shared", "plugin", "installer"])
def test_a_fork_stands_in_for_its_original_through_a_second_candidate(ak, kind):
    scene = Scene(ak, kind)
    first = scene.apply({"files/note.md": "A note.\n"})
    second = scene.apply(scene.fix())  # a SKILL.md with neither the fork's name nor its mark
    scene.install()
    assert offered() == [scene.changed]
    roll_back(second)
    roll_back(first)
    scene.install()
    assert offered() == [scene.ref]


def test_a_fork_of_a_fork_stands_in_for_both(ak):
    scene = Scene(ak, "plugin")
    ak.skill("release", BEFORE)
    file = scene.folder / "SKILL.md"
    file.write_text(file.read_text().replace("---\n", "---\nmetadata: {fork-of: release}\n", 1))
    scene.apply({"files/note.md": "A note.\n"})
    scene.install()
    assert offered() == ["my-ship"]


def test_what_a_fork_would_lack_is_warned_of(ak):
    scene = Scene(ak, "plugin")
    ak.write(scene.folder / "SKILL.md", "---\nmetadata: [a]\n---\n${CLAUDE_PLUGIN_ROOT}/ship\n")
    codes = [warning.code for warning in resolve_base(scene.ref).warnings]
    assert codes == ["evolve.plugin_bound", "evolve.fork_unmarked"]


def test_what_a_removed_fork_leaves_behind_does_not_take_its_alias(ak):
    scene = Scene(ak, "shared")
    name = scene.apply(scene.fix())
    scene.install()
    ak.write(".claude/skills/ship/__pycache__/run.pyc", "")
    roll_back(name)
    scene.install()
    assert approve(name).alias == "ship"
    assert scene.install().plan.changed
