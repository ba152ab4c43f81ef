"""The general signs of a secret, in typed text and in what tools print."""

import pytest

from agentkit import load_redactor
from agentkit.sdk.redaction import PRIVATE

MARK = "[redacted-secret]"
PLAIN = "sword" + "fish"


@pytest.fixture(scope="module")
def redact():
    redactor = load_redactor(*PRIVATE)
    return lambda text: redactor.redact(text).text


@pytest.mark.parametrize(
    "word", ["Kx9" + "!vLm22", "Welcome" + "124!", "Pgp4" + "ssW0rd", "Blue-Falcon" + "-77"]
)
@pytest.mark.parametrize(
    "template", ["use root:{} for staging", "db:5432:shop:ann:{}", "try {}.", "a\\n{}\\n"]
)
def test_a_word_that_only_a_password_looks_like_needs_no_label(redact, template, word):
    assert redact(template.format(word)) == template.format(MARK)


@pytest.mark.parametrize(
    "template",
    [
        "ann@shop.io {}",
        "password\n{}",
        "Enter the password below.\n\n```\n{}\n```",
        "salasana on {}",
        "the VPN takes {} now",
        "log in with admin/{}",
        "GET /cb?token={}&state=1",
    ],
)
def test_a_likely_password_goes_beside_a_sign(redact, template):
    assert "heron" not in redact(template.format("heron" + "482"))


@pytest.mark.parametrize(
    "template",
    [
        'psk="{}"',
        "unzip -P {} a.zip",
        "7z x -p{} a.7z",
        "ipmitool -U ann -P {} power",
        "smbclient //nas/a -U ann%{}",
        "keytool -storepass {} -list",
        "machine a login ann password {}",
        "Das Passwort für den Server ist {}",
        "use {} as the password",
        "Password:\n{}",
        "DB_PASSWORD_PROD={}",
        "export HMAC_KEY='{}'",
        "define('DB_PASSWORD', '{}');",
        "<key>Password</key>\n<string>{}</string>",
        "process.env.SECRET || '{}';",
        "echo {} | sudo -S ls",
        '{{"name": "DB_PASS", "slot": false, "value": "{}"}}',
        "SQL_PASSWORD      {}",
        "    12→  - name: DB_PASSWORD\n    13→    value: {}",
        "kind: Secret\nmetadata:\n  name: db\ndata:\n  url: {}\ntype: Opaque",
        "kind: Secret\ndata:\n\n# Mail\n\n  smtp: {}\ntype: Opaque",
        "kind: Secret\nstringData:  # plain\n  db: {}",
        "1: machine a\n2: login ann\n3: password {}",
        "     2→login ann\n     3→password {}",
        "2\tlogin ann\n3\tpassword {}",
        "+login ann\n+password {}",
        '{{"data": {{"a": "{}"}}, "kind": "Secret"}}',
        '{{"sensitive": true, "type": "string", "value": "{}"}}',
        "$ printenv DB_PASSWORD\n{}\n$ whoami\nann",
    ],
)
def test_even_a_plain_word_goes_where_only_a_secret_stands(redact, template):
    assert redact(template.format(PLAIN)) == template.format(MARK)


@pytest.mark.parametrize("lines", ["  # old: {}", "  pw: |\n    #{}"])
def test_what_looks_like_a_comment_inside_a_secrets_data_goes_too(redact, lines):
    assert PLAIN not in redact(f"kind: Secret\nstringData:\n{lines.format(PLAIN)}\n")


@pytest.mark.parametrize("gutter", ["{}:", "+", "-", "a/b.csv:{}:", "  {}→", "{}\t", "> "])
@pytest.mark.parametrize("row", ["ann,{}", "{},ann"])
def test_a_column_of_passwords_goes_behind_a_gutter(redact, gutter, row):
    def table(value):
        rows = (row.format("password"), row.format(value), row.format(value))
        return "\n".join(gutter.format(number) + each for number, each in enumerate(rows, 1))

    assert redact(table(PLAIN)) == table(MARK)


@pytest.mark.parametrize(
    ("template", "value"),
    [
        ("totp secret {}", "JBSW Y3DP " + "EHPK 3PXP"),
        ("setup key: {}", "jbsw y3dp " + "ehpk 3pxp"),
        ("DOB {}", "14/03/1987"),
        ("I was born on {}.", "March 3, 1991"),
        ("name,date_of_birth\nAnn,{}", "1987-03-14"),
        ("ship it to {} today", "742 Evergreen Terrace"),
        ("Adresse: {}", "Lindenstraße 14, 10969 Berlin"),
        ("patient MRN {}", "00482913"),
        ("write to {}", "jane dot doe at shop dot com"),
    ],
)
def test_a_value_of_several_words_goes_whole(redact, template, value):
    before, after = template.split("{}")
    shown = redact(template.format(value)).removeprefix(before).removesuffix(after)
    assert shown in (MARK, "[redacted-number]", "[redacted-email]")


@pytest.mark.parametrize(
    "text",
    [
        "--- PASS: TestFetchPackV1DrainsSecondNAK (0.00s)\nok  \tshop/internal/auth\t0.660s",
        "git log 763ad6d^..a35cb87 && git show HEAD~2^2 && gh pr view org/repo#123",
        "context.WithTimeout(ctx, 30*time.Second); npm i react@18 left-pad@^1.3.0",
        "error: password authentication failed for user ann",
        "password: must be at least 8 characters",
        "docker run -u app -p 8080:80 web && mkdir -p build2024",
        "TOKEN_URL=https://a.test/oauth SECRET_NAME=database",
        "see https://a.test/pull/143#discussion_r2763673944",
        "189-  metadataCid,\n190-  encrypted,",
    ],
)
def test_commands_errors_and_hashes_stay_readable(redact, text):
    assert redact(text) == text


@pytest.mark.parametrize(
    ("template", "secret"),
    [
        ('the key has a passphrase, it\'s "{}"', "amber kettle north rope"),
        ("I reset the password on staging. It is '{}'", PLAIN),
        ("there's a password - it’s {}", "amber kettle north rope"),
        ("any of my recovery codes will do: {}", "7f3ab-" + "c91de"),
        ("the backup code that I wrote down is {}", "k3x9" + "m2qp"),
        ("パスワードは {} です", "Momiji_" + "0712x"),
        ("密码是 {} 请登录", PLAIN),
        ("비밀번호는 {} 입니다", PLAIN),
    ],
)
def test_a_value_may_stand_in_the_next_clause_or_apart_from_its_ending(redact, template, secret):
    assert redact(template.format(secret)) == template.format(MARK)


@pytest.mark.parametrize(
    "text", ["I forgot my password, it's annoying", "the backup codes are kept in: notes2024.md"]
)
def test_a_next_clause_that_only_speaks_of_a_secret_stays(redact, text):
    assert redact(text) == text
