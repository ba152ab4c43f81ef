import base64
import random
import string
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agentkit.core.redaction import Redactor
from agentkit.testing.checks.redaction import check_redaction_rule
from agentkit_redactor_secrets import ak_redaction_rules, prefixes

RULES = ak_redaction_rules()
REDACTOR = Redactor(RULES)
MARK = "[redacted-secret]"
NEAR_MISSES = (
    *("sk-", "eyJ", "eyJaaaaaaaaa-", "://a:", "password=", 'password="', "token: ", "key "),
    *(
        "a,password\n",
        "password,",
        "|token",
        "insert into a (pw) values ('",
        "log in as a ",
        "password abcd ",
        "a\0",
        "a:b@tcp(",
        "a:",
        "<tr><td>pw<a>",
        "<td ",
    ),
    *(
        "$ cat .env\n",
        "kind: Secret\ndata:\n a: ",
        "A_KEY=",
        "key ABCD ",
        "echo a ",
        "a1! ",
        "1:pw,a\n",
    ),
    *("user a ", "login -", "pass là ", "password a1 ", "key a1!", "password=a1-"),
    *("curl ", "cookie: a=", "password is a ", "secret>", "-----BEGIN " + "PRIVATE KEY-----"),
)


def made(length, alphabet=string.ascii_letters + string.digits, seed=0):
    return "".join(random.Random(seed).choices(alphabet, k=length))


def rules_in(text):
    return {finding.rule for finding in REDACTOR.leaks(text)}


def test_every_rule_conforms():
    for rule in RULES:
        check_redaction_rule(rule, getattr(rule, "prefixes", NEAR_MISSES))


def test_at_least_sixty_vendors_are_each_named_by_their_own_rule():
    assert len(prefixes.RULES) >= 60
    for rule in prefixes.RULES:
        body = made(rule.shortest, string.digits)
        for prefix in rule.prefixes:
            assert rule.name in rules_in(f"use {prefix}{body}."), prefix
            assert REDACTOR.redact(f"use {prefix}{body}.").text == f"use {MARK}."


@pytest.mark.parametrize(
    "template",
    [
        "password: {}",
        "password:\xa0{}",
        "The password for the staging box is {}.",
        "mật khẩu là {}",
        "İİİ PASSWORD = '{}'",
        '{{\\"db_pass\\": \\"{}\\"}}',
        "**Password:** {}",
        "Server=db;User Id=sa;Pwd={};Encrypt=true",
        "redis://:{}@cache:6379/0",
        "mongodb+srv://app:{}@cluster/db",
        "https://a.test/?access_token={}&page=2",
        "Authorization: Basic {}",
        "-H 'X-Api-Key: {}'",
        "Bearer {}",
        "deploy --token {} now",
        "curl -s -u ci:{} a.test",
        "mysql -u root -p{} shop",
        "CREATE USER a IDENTIFIED BY '{}';",
        "<password>{}</password>",
        "auth: token: {}",
        "Mật khẩu của tài khoản admin là {} nhé",
        unicodedata.normalize("NFD", "mật khẩu là {}"),
        "- name: DB_PASSWORD\n  value: {}",
        "password: |\r\n  {}",
        "curl a.test \\\n  -u ci:{}",
        "mysql -P3306 -p{} shop",
    ],
)
def test_a_label_gives_away_a_value_and_only_the_value_goes(template):
    text = template.format("k9" + made(10))
    assert REDACTOR.redact(text).text == template.format(MARK)
    assert rules_in(text)


@pytest.mark.parametrize("password", ["heron" + "482", "Heron" + "@2031", "grey.heron" + "48"])
@pytest.mark.parametrize(
    "template",
    [
        "use {} as the password",
        "log in with admin / {}",
        "user: root pass: {}",
        "đổi mật khẩu thành {} giúp mình",
        "密码是{}",
        "| password | {} |",
        "define('DB_PASSWORD', '{}');",
        "echo {} | docker login --password-stdin",
        "root:{}@tcp(db)/shop",
        "log in as admin with {}",
        "ssh to the box as deploy using {} and look",
        "sign in with ci and {}",
        "パスワードは{}です",
        "비밀번호는 {}입니다",
        "с паролем {}",
        "das Kennwort lautet {}",
        "sqlplus scott/{}",
    ],
)
def test_a_password_is_known_by_its_company(template, password):
    assert REDACTOR.redact(template.format(password)).text == template.format(MARK)


@pytest.mark.parametrize(
    ("template", "words"),
    [
        ("app password is {}", "abcd efgh ijkl mnop"),
        ("the application password for the blog: {} thanks", "a1B2 c3D4 e5F6 g7H8 i9J0 k1L2"),
        ("my password is {}.", "correct horse battery staple"),
        (
            "seed phrase: {}",
            "ripple lamp oak velvet tiger mango frost amber pilot river stone echo",
        ),
        ("la contraseña es {}", "girasol"),
        ("recovery code {}", "a1b2c-3d4e5"),
        ("log in as admin with {} and look", "sunshine"),
        ("ssh in as ubuntu using {}", "Zebra_991"),
        ("username bob password {}", "swordfish"),
        ("user: tom, pass: {}", "qwerty"),
        ("creds: admin/{}", "tulips"),
        ("the password is {}", "correcthorse"),
        ("connect with deploy:{}@bastion", "Wint3r" + "!x"),
        ("the proxy is bob:{}@proxy:8080", "let/me@in"),
        ("sqlplus scott/{}@orcl", "tiger"),
        ("scp a root:{}@box:/tmp", "toor"),
        ("| user | an |\n| Password | {} |\n", "tulip"),
        ("<tr><th>Password</th><td>{}</td></tr>", "tulip"),
        ("inicia sesión como ana con {}", "Verano" + "2024!"),
    ],
)
def test_a_typed_password_goes_whole_and_refuses_nothing(template, words):
    assert REDACTOR.redact(template.format(words)).text == template.format(MARK)
    assert not rules_in(template.format(words))


@pytest.mark.parametrize(
    "table",
    [
        "user,password,role\nan,{0},admin\nbo,{0},guest\n\nthen, go on",
        "Password;Login\r\n{0};an\r\n{0};bo\r\n",
        '"name","note","db_pass"\n"an","a, b","{0}"',
        "user,password\ran,{0}\r \rbo,{0}",
        'note,password\n"two\nlines",{0}\nnone,{0}',
        ",user,password,\n0,an,{0},",
        "INSERT INTO users (name, password) VALUES ('a, b', '{0}'),\n(lower('C'), '{0}');",
        "host\tAPI key\ndb\t{0}",
        "| User | **Mật khẩu** |\n|:--|--:|\n| an | `{0}` |\n| bo | {0} |",
        " user | password\n------+---------\n an   | {0}\n(1 row)",
        "<table><tr><th>User</th><th>Password</th></tr><tr><td>an</td><td>{0}</td></tr></table>",
        "<TR>\n<TD><b>Pwd</b>\n<TD>Role\n<TR>\n<TD class=a>\n <code>{0}</code>\n<TD>admin",
        "USER    PASSWORD    ROLE\nan      {0}   admin",
        '{{"content": "see\\n用户,密码\\nan,{0}\\nbo,{0}\\n"}}',
    ],
)
def test_a_column_of_passwords_goes_and_the_others_stay(table):
    assert REDACTOR.redact(table.format("sword" + "fish")).text == table.format(MARK)


def test_text_that_is_interleaved_with_nul_goes():
    wide = ("ghp_" + made(36)).encode("utf-16-le").decode()
    assert REDACTOR.redact(f"log: {wide}").text == f"log: {MARK}"


def test_a_birthday_is_a_password_too():
    assert REDACTOR.redact("mật khẩu: 01/02/1990").text == f"mật khẩu: {MARK}"


def test_a_marker_brings_no_further_word_within_reach_of_a_label():
    words = [f"heron{n:03}" for n in range(60)]
    assert REDACTOR.redact(" ".join(["password", *words])).text.endswith(" ".join(words[12:]))


@pytest.mark.parametrize(
    "password",
    [
        "p@" + "ss:w0rd",
        "a/b" + "+c9d",
        "sword" + "fish",
        "$9x" + "!aa(b",
        "p@" + "ss/w0rd",
        "12" + "34/a#b@c",
        "a<" + "b>?c",
    ],
)
def test_a_url_password_goes_whole(password):
    assert REDACTOR.redact(f"amqp://app:{password}@mq/a").text == f"amqp://app:{MARK}@mq/a"


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\\n", " "])
@pytest.mark.parametrize("cut_short", [False, True])
def test_a_private_key_goes_whole(newline, cut_short):
    first, last = (f"-----{edge} RSA PRIVATE KEY-----" for edge in ("BEGIN", "END"))
    key = newline.join([first, made(64), made(64, seed=1), "Ab3=", *([] if cut_short else [last])])
    assert REDACTOR.redact(f"see {key} and so on").text == f"see {MARK} and so on"


def test_a_jwt_goes_whole():
    parts = (b'{"alg":"HS256"}', b'{"sub":"1"}', b"signature")
    token = ".".join(base64.urlsafe_b64encode(part).decode().rstrip("=") for part in parts)
    assert REDACTOR.redact(f"got {token}.").text == f"got {MARK}."


@pytest.mark.parametrize(
    "value",
    [
        made(40, "0123456789abcdef"),
        base64.b64encode(random.Random(0).randbytes(32)).decode(),
        "123e4567-e89b-42d3-a456-426614174000",
        "password: sword" + "fish",
        "my password is sword" + "fish",
        "the password is sword" + "fish if you need it",
        '{"password": "dar' + 'ling"}',
        "mysql -u root -psword" + "fish",
        "passphrase: correct horse " + "battery staple",
        "API_KEY=your-key-here",
        "key: " + "0a1b2c3d" * 2 + ", PublicKeyToken=" + "0a1b2c3d" * 2,
        "postgres://user:password@db/app",
    ],
)
def test_what_only_might_be_a_secret_is_removed_but_refuses_nothing(value):
    assert MARK in REDACTOR.redact(value).text
    assert not rules_in(value)


@pytest.mark.parametrize(
    "text",
    [
        "Add a password reset flow; the password is required and the token is refreshed.",
        "password: string",
        "npm:lodash@4.17.21, plugin:review@market, FROM node:20.11-alpine3.19@sha256:12345",
        "log in as admin with full rights; log in as root with sudo; username and password fields",
        "| Password | Notes |\n|--|--|\n",
        "<table><tr><th>Name</th><th>Role</th></tr><tr><td>an</td><td>admin</td></tr></table>",
        "la contraseña es incorrecta",
        "the password is stored in the vault; log in as admin with Google, using OAuth2",
        "| Field | Type |\n|---|---|\n| password | string |\n| email | string |",
        "def login(user, password, scope):\n    check(user, hashed, scope)",
        "The password is case-sensitive, the password is SHA-256 hashed, the token expired.",
        "hash the password with argon2id or pbkdf2_sha256 in auth2.py; make its input 320px",
        "mật khẩu là bắt buộc; tests pass: test_login_v2; fix login, then mkdir -p build",
        "token = create_token(expires_in=3600) for OAuth 2.1/PKCE/DPoP",
        "postgres://{{ .user }}:{{ .password }}@db/app",
        "đổi mật khẩu cho Nguyễn-Thị-Hường",
        "kubectl get persistentvolumeclaim",
        'See [Auth Tokens](#auth-tokens); echo "HF_TOKEN length=${#HF_TOKEN}"',
        "api_key = os.environ['API_KEY']; token = get_token(user)",
        "password: ${{ secrets.DB_PASSWORD }}",
        "export TOKEN=$GITHUB_TOKEN API_KEY=<your-key>",
        "Authorization: Bearer $TOKEN, or bearer authentication",
        "max_tokens: 4096, sort key: created_at",
        "sk-learn-compatible-estimators and task-queue-worker-configuration",
        "npm_config_registry, hf_hub_download, ASIAPACIFICREGIONALS",
        "AbstractSingletonProxyFactoryBean in src/components/settings/AccountSettingsPage",
        "commit 9fceb02 of docs/plans/2026-01-15-i18n-v2-rollout-plan.md",
        "http://localhost:3000/@vite/client",
        "Keys begin with -----BEGIN " + "PRIVATE KEY----- and are long.",
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert REDACTOR.redact(text).text == text


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.text(max_size=40), st.sampled_from([" ", "=", "\\n", "%3D", "\x1b[1m"]), st.text())
def test_a_token_is_removed_whatever_surrounds_it(before, joint, after):
    body = made(36)
    assert body[:8] not in REDACTOR.redact(f"{before}{joint}ghp_{body}{after}").text
