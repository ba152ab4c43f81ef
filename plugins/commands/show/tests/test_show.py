import os

import pytest

from agentkit import AkError, improve_skill
from agentkit.testing.transcripts import Transcript
from agentkit_command_show.command import show_session


@pytest.fixture
def used(ak):
    return Transcript(ak.project).prompt("Put the new build live").skill("rollout").reply()


def test_show_prints_the_cited_lines_whole_and_without_secrets(ak, used):
    token = "ghp_" + "a1B2c3D4e5F6" * 3
    output = f"{'x ' * 985}{token}\n\x1b]0;t\x07{'y ' * 3000}\nhelm: command not found"
    output = f"card {'4111 ' + '1111 ' * 3}\n{output}"
    used.bash("helm up", output, failed=True).prompt("No, later").save(ak.claude_home)
    hint = ak("skills", "improve", "rollout", "--session", "latest", "--dry-run").stdout
    assert f"ak sessions show {used.id[:8]}:6-7" in hint
    text = ak("sessions", "show", f"{used.id[:8]}:6-7").stdout
    assert text.startswith("6 call\n    helm up\n7 error\n") and text.count("y ") >= 2999
    assert text.endswith("command not found\n") and "[redacted-secret]" in text
    assert "a1B2" not in text and "4111" not in text and "\x1b" not in text
    assert [(each.role, each.text) for each in show_session(f"{used.id}:8")] == [
        ("user", "No, later")
    ]


def test_show_refuses_what_improve_refuses(ak, used):
    def code(citation, **options):
        with pytest.raises(AkError) as raised:
            show_session(citation, **options)
        return raised.value.code, raised.value.exit_code

    other = Transcript(ak.folder / "other").prompt("Put the new build live")
    other.save(ak.claude_home)
    used.save(ak.claude_home)
    for lines in ("", ":0", ":3-2", ":x", ":99"):
        assert code(used.id + lines) == ("session.invalid_selector", 2)
    assert code(f"{other.id}:1") == ("session.not_found", 5)
    assert show_session(f"{other.id}:1", all_projects=True)[0].text == "Put the new build live"
    os.link(used.path(ak.claude_home), ak.folder / "second")
    assert code(f"{used.id}:1") == code(f"{used.id}:1", all_projects=True) == ("session.linked", 7)


@pytest.mark.parametrize("number", ["     {}→", "{}\t"])
def test_a_file_that_was_read_with_line_numbers_loses_its_passwords(ak, used, number):
    rows = ("user,password", "bob,Sw0rdfish97", "al,Sw0rdfish96")
    output = "\n".join(number.format(at) + row for at, row in enumerate(rows, 1))
    used.bash("cat -n users.csv", output).bash("du", "8\ta\n40\tb").save(ak.claude_home)
    assert show_session(f"{used.id}:9")[0].text == "8\ta\n40\tb"
    (shown,) = show_session(f"{used.id}:7")
    assert shown.text == output.replace("Sw0rdfish97", "[redacted-secret]").replace(
        "Sw0rdfish96", "[redacted-secret]"
    )


def test_the_output_of_a_call_that_asked_for_a_secret_is_not_shown(ak, used):
    used.bash("printenv DB_PASSWORD", "sword" + "fish").save(ak.claude_home)
    shown = ak("sessions", "show", f"{used.id}:6-7").stdout
    assert "printenv DB_PASSWORD" in shown
    assert "fish" not in shown


def test_each_of_two_parallel_calls_has_its_name_and_its_own_output(ak, used):
    for id, tool in enumerate(["TeamCreate", "TaskList"]):
        call = {"type": "tool_use", "id": str(id), "name": tool, "input": {}}
        used.line("assistant", message={"content": [call]})
    for id, output in enumerate(["team made", "no tasks"]):
        used.prompt([{"type": "tool_result", "tool_use_id": str(id), "content": output}])
    used.save(ak.claude_home)
    first, second = ["TeamCreate", "team made"], ["TaskList", "no tasks"]
    for lines, texts in {"6-8": first, "7-9": second, "7": second, "6-9": first + second}.items():
        assert [each.text for each in show_session(f"{used.id}:{lines}")] == texts


def test_it_takes_several_citations_and_evidence_ids(ak, used):
    used.bash("helm up", "helm: command not found", failed=True).save(ak.claude_home)
    request, failure = improve_skill("rollout", ["all"]).items
    shown = ak("sessions", "show", failure.id, f"{used.id}:5", request.id, "--json").data["lines"]
    assert [(each["line"], each["role"]) for each in shown] == [
        (6, "call"),
        (7, "error"),
        (5, "agent"),
        (1, "user"),
    ]
    assert ak("sessions", "show", "e-00000000").exit_code == 5
