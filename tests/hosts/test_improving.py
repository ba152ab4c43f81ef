"""An applied change, and then its rollback, show in the real host's next request."""

import pytest

from agentkit import propose_skill, roll_back
from tests.evolution.scene import approve
from tests.evolution.test_host_view import own
from tests.evolution.user import apply, draft, install, kit_skill, plugin_skill


def reword(ak, name, description, **options):
    text = (files := draft(ak, name, **options)) / "SKILL.md"
    lines = text.read_text().splitlines(keepends=True)
    changed = (f"description: {description}\n" if "description:" in n else n for n in lines)
    text.write_text("".join(changed))
    return apply(ak, name, files, **options)


def test_claude_code_sees_each_kind_of_change_and_its_rollback(ak, claude):
    names = [own(ak, layout)[0] for layout in ("linked folder", "nested command", "Ship It")]
    kit_skill(ak, ak.project, "deploy", "")
    plugin_skill(ak, "rollout")
    ak.write(ak.claude_home / "settings.json", '{"enabledPlugins": {"ops@acme": true}}')
    names += ["deploy", "ops:rollout"]
    before = claude.ask("hello").sent()
    plans = [reword(ak, name, f"Reworded number {n}.") for n, name in enumerate(names)]
    install()
    sent = claude.ask("hello").sent()
    for number, plan in enumerate(plans):
        assert f"- {plan.alias}: Reworded number {number}." in sent
    for plan in plans:
        roll_back(plan.candidate_id)
    install()
    after = claude.ask("hello").sent()
    assert "Reworded" not in after
    assert after.count("Publish builds.") == before.count("Publish builds.") >= 3


def test_another_host_sees_a_change_and_its_rollback(ak, host):
    kit_skill(ak, ak.project, "deploy", "")
    plan = reword(ak, "deploy", "Reworded.", runtime=host.name)
    folder = install(runtime=host.name).plan.targets[0].folder
    assert "Reworded." in host.ask("hello", host.use(folder)).sent(-1)
    roll_back(plan.candidate_id)
    install(runtime=host.name)
    sent = host.ask("hello").sent()
    assert "deploy/SKILL.md" not in sent and "Reworded" not in sent


@pytest.mark.parametrize("user_wide", [False, True])
def test_a_host_lists_a_new_skill_until_its_rollback(ak, host, user_wide):
    files = {"SKILL.md": "---\nname: zebra-notes\ndescription: Count the zebras.\n---\nCount.\n"}
    made = propose_skill("zebra-notes", files, user_wide=user_wide, runtime=host.name)
    approve(made.candidate.candidate_id)
    assert "zebra-notes" in host.ask("hello").sent()
    roll_back("zebra-notes")
    assert "zebra-notes" not in host.ask("hello").sent()
