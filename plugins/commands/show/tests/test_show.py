import os

import pytest

from agentkit import AkError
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
    assert shown.text == "user,password\nbob,[redacted-secret]\nal,[redacted-secret]"


def test_the_output_of_a_call_that_asked_for_a_secret_is_not_shown(ak, used):
    used.bash("printenv DB_PASSWORD", "sword" + "fish").save(ak.claude_home)
    shown = ak("sessions", "show", f"{used.id}:6-7").stdout
    assert "printenv DB_PASSWORD" in shown
    assert "fish" not in shown
