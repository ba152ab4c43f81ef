"""What a call asked for says what its output is."""

import pytest

from agentkit import load_redactor
from agentkit.sdk.redaction import PRIVATE

MARK = "[redacted-secret]"
WORD = "sword" + "fish"


@pytest.fixture(scope="module")
def redactor():
    return load_redactor(*PRIVATE)


@pytest.mark.parametrize(
    ("call", "output"),
    [
        ("printenv DB_PASSWORD", "{}\n"),
        ('cd app && echo "$SMTP_PASS"', "{}"),
        ("kubectl get secret db -o jsonpath='{.data.x}' | base64 -d", "{}"),
        ("security find-generic-password -s mail -w", "{}\n"),
        ("pass show work/mail", "{}\nlogin: ann\n"),
        ("op read op://Work/db/primary", "{}"),
        ("jq -r .db.password config.json", "{}"),
        ("/run/secrets/db", "     1\t{}\n"),
        ("cat ~/.vault_pass", "{}\r\n"),
        ("psql -c 'select password from users'", " password\n----------\n {}\n(1 row)"),
        ("aws ssm get-parameter --name /db --with-decryption", '{{\n  "Value": "{}"\n}}'),
    ],
)
def test_what_was_asked_for_as_a_secret_goes(redactor, call, output):
    assert redactor.redact_output(call, output.format(WORD)).text == output.format(MARK)


@pytest.mark.parametrize(
    ("call", "output"),
    [
        ("printenv USER", WORD),
        ("gh auth token", "no oauth token found for github.com"),
        ("cat .env", "cat: .env: No such file or directory"),
        ("cat .env", "PORT=3000\nNODE_ENV=production\nAPI_URL=http://localhost:3000/v1"),
        ("ls secrets/", "database\nREADME.md"),
        ("grep -rl password src", "src/auth.py\nMakefile"),
        ("src/auth/token.py", "     1\ttry:\n     2\t    return\n     3\tfinally:"),
        ("go test ./token", "PASS\nok  \tshop/token\t0.01s"),
        ("git checkout -b fix-token && git branch --show-current", "fix-token"),
    ],
)
def test_errors_names_and_settings_stay(redactor, call, output):
    assert redactor.redact_output(call, output).text == output


def test_a_secret_of_the_call_goes_where_the_output_repeats_it(redactor):
    shown = redactor.redact_output(f"mysql -u ann -p{WORD} shop", f"unknown option {WORD}")
    assert shown.text == f"unknown option {MARK}"


@pytest.mark.parametrize("unit", ["a", " ", "a ", "a=", '"a":"', "|", "a.", "\\", "\n", "a  "])
def test_a_long_output_of_one_repeated_part_is_redacted(redactor, unit):
    shown = redactor.redact_output("cat .env", f"{unit * 5000}\nMAILER={WORD}")
    assert WORD not in shown.text


@pytest.mark.parametrize("name", ["smoketest.ps1", "intro.mp4", "markdownlint-cli2", "python-lxc3"])
def test_a_files_or_a_tools_name_near_a_login_is_no_password(name):
    text = f"log in as the admin user and run {name}"
    assert load_redactor("secret").redact(text).text == text
