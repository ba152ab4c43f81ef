"""Sessions that the real hosts write give their evidence, and no warning."""

import os

from agentkit import find_host, improve_skill, read_history
from tests.hosts.rig import say


def test_a_use_a_failing_script_and_a_correction(ak, host):
    root = find_host(host.name).project_skills
    skill = ak.skill("deploy", "Ship a release.", "Run scripts/push.sh.", root=root)
    ak.write(skill / "scripts/push.sh", "no-such-tool up\n")
    script = host.use(skill), host.shell(f"sh {skill}/scripts/push.sh"), say("Shipped.")
    host.ask("put the new build live", *script)
    host.ask("No, that is wrong, use staging", resume=True)
    result = improve_skill("deploy", ["latest"], runtime=host.name)
    assert [(item.kind, item.summary) for item in result.items] == [
        ("intended_outcome", "put the new build live"),
        ("failure", "Command not found in scripts/push.sh."),
        ("correction", "No, that is wrong, use staging"),
    ]
    (report,) = result.sessions
    assert (report.host, report.turns, report.skill_uses) == (host.name, 2, 1)
    assert (result.warnings, report.unknown_lines, report.broken_lines) == ((), 0, 0)
    history = read_history()
    assert [moment.kind for moment in history.sessions[0].moments] == [
        "use",
        "failure",
        "correction",
    ]
    assert (history.warnings, history.sessions[0].directory) == ((), os.fspath(ak.project))


def test_claude_code_s_forks_other_names_and_refusals(ak, claude):
    for folder, fields in [
        ("forked", "context: fork"),
        ("folder", "name: label"),
        ("manual", "disable-model-invocation: true"),
    ]:
        ak.write(f".claude/skills/{folder}/SKILL.md", f"---\ndescription: A\n{fields}\n---\nDo it.")
    claude.ask("go", *map(claude.use, ["label", "manual", "gone", "forked"]))
    for prompt in ("/forked the thing", "/label", "/missing a", "/context", "/compact"):
        claude.ask(prompt, resume=True)
    assert [(m.kind, m.skill, m.detail) for m in read_history().sessions[0].moments] == [
        ("use", "folder", "model"),
        ("refused", "gone", ""),
        ("use", "forked", "skill"),
        ("use", "forked", "user"),
        ("use", "folder", "user"),
        ("refused", "missing", ""),
    ]
