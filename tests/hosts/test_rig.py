"""The rig itself: each host takes the script's replies, and has no other network."""

from tests.hosts.rig import say

ROOTS = {"claude-code": ".claude/skills", "codex": ".agents/skills", "gemini": ".gemini/skills"}


def test_a_host_loads_a_skill_runs_a_command_and_resumes(ak, host):
    skill = ak.skill("deploy", "Ship a release.", "Tag it first.", root=ROOTS[host.name])
    run = host.ask("ship it", host.use(skill), host.shell("echo $((6 * 707))"), say("Shipped."))
    assert (run.exit_code, run.stdout.strip(), len(run.requests)) == (0, "Shipped.", 3), run.stderr
    assert "Tag it first." in run.sent(1) and "Tag it first." not in run.sent(0)
    assert "4242" in run.sent(2)
    assert "Shipped." in host.ask("and again", resume=True).sent()


def test_a_command_has_no_route_and_only_the_rigs_environment(claude):
    assert len(claude.run("cat", "/proc/net/route").stdout.splitlines()) <= 1
    names = {line.partition("=")[0] for line in claude.run("env").stdout.splitlines()}
    assert names == set(claude.env)
