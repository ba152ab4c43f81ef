"""Sessions that the real hosts write give their evidence, and no warning."""

import os

from agentkit import find_host, improve_skill, read_episodes, read_history
from tests.hosts.rig import call, say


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


def test_the_text_that_a_host_loaded_tells_the_version(ak, host):
    root = find_host(host.name).project_skills
    for steps in ("Tag it.\nPush it.", "Test it.\nTag it.\nPush it."):
        skill = ak.skill("deploy", "Ship a release.", steps, root=root)
        host.ask("put the new build live", host.use(skill), say("Shipped."))
    os.utime(skill / "SKILL.md")  # so that only its text can tell
    history = read_episodes()
    assert [use.current for use in history.of("deploy")] == [True, False]
    assert all(use.tokens is not None for use in history)
    if host.name != "gemini":  # which does not record its list
        assert "deploy" in history.sessions[0].listed


def test_claude_code_s_subagents_preloads_and_reads(ak, claude):
    root = ".claude/skills"
    folders = [ak.skill(name, "Helps.", root=root) for name in ("read", "loaded", "c++")]
    ak.write(f"{root}/forked/SKILL.md", "---\ndescription: A\ncontext: fork\n---\nDo it.")
    ak.write(".claude/agents/a.md", "---\nname: a\ndescription: A\nskills: [loaded]\n---\nHelp.")
    job = {"description": "x", "prompt": "work", "subagent_type": "a", "run_in_background": False}
    read = call("Read", {"file_path": str(folders[0] / "SKILL.md")})
    run = claude.ask(
        "go", call("Agent", job), claude.use("c++"), say("Ok."), read, claude.use("forked")
    )
    claude.ask("/help")
    history = read_episodes()
    assert sorted((use.skill, use.via, bool(use.parent)) for use in history if use.skill) == [
        ("c++", "call", True),
        ("forked", "call", False),
        ("loaded", "preload", True),
        ("read", "read", False),
    ]
    # Each request costs one token of output. Two came before the session's first Skill.
    assert sum(use.tokens.output for use in history if use.skill) == len(run.requests) - 2
    assert history.warnings == ()


def test_a_codex_child_s_uses_count_and_those_that_it_replays_do_not(ak, codex):
    outer, inner = (ak.skill(name, "Helps.", root=".agents/skills") for name in ("outer", "inner"))
    ak.write(inner / "go.sh", "true\n")
    team = {"namespace": "collaboration", "when": "primary agent"}
    codex.ask(
        f"go on with ${outer.name}",
        codex.shell(f"sh {inner}/go.sh", when="You are an agent in a team"),
        call("spawn_agent", {"task_name": "child", "message": "work"}, **team),
        call("wait_agent", {"timeout_ms": 10000}, **team),
    )
    history = read_episodes()
    assert [(use.skill, use.via, bool(use.parent)) for use in history] == [
        ("outer", "call", False),
        ("inner", "script", True),
    ]
    assert (len(history.sessions), history.warnings) == (1, ())


def test_a_use_in_a_gemini_subagent_counts(ak, gemini):
    ak.skill("inner", "Helps.", root=".gemini/skills")
    job = {"agent_name": "generalist", "prompt": "work"}
    gemini.ask("go", call("invoke_agent", job), gemini.use("inner"))
    (session,) = read_episodes().sessions
    assert [(use.skill, use.parent) for use in session.episodes] == [
        (None, ""),
        ("inner", session.id),
    ]
