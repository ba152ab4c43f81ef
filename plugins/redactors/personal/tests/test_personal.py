import pytest

from agentkit.core.redaction import Redactor
from agentkit.sdk.redaction import PATH
from agentkit.testing.checks.redaction import check_redaction_rule
from agentkit_redactor_personal import ak_redaction_rules

RULES = ak_redaction_rules()
NEAR_MISSES = (
    "a@",
    *("pin 1234 ", "1234 ", "4111-", "a,phone\n", "1234567,", "+1 ", "`a b", "AB12 "),
    "a.b",
    "1.",
    "a:",
    "C:\\a ",
    "/A A",
    "/a b ",
    "'/a/b c",
    "x = f(",
    "if a(",
    "a://(",
    "\\\\a",
)


def only(category):
    return Redactor(rule for rule in RULES if rule.category == category)


def test_every_rule_conforms():
    for rule in RULES:
        check_redaction_rule(rule, NEAR_MISSES)


@pytest.mark.parametrize(
    ("category", "value"),
    [
        ("email", "first.last+tag@mail.example.co.uk"),
        ("email", "tên@ví-dụ.example"),
        ("email", "someone%40example.com"),
        ("path", "/home/someone/work/app.py"),
        ("path", "/Users/Some One/My Work/notes.txt"),
        ("path", "/Users/someone/Library/Application\\ Support/x"),
        ("path", "/home/someone/app/[id]/(shop)/page.tsx"),
        ("path", "/Users/Some One"),
        ("path", "/Users/someone/my project/tax return 2024.pdf"),
        ("path", "~/Desktop/Screenshot 2026-01-02 at 9.41.07\u202fAM.png"),
        ("path", "/mnt/c/Users/Trần Văn An/Hồ sơ khách hàng/báo cáo.docx"),
        ("path", "C:\\Users\\Some One\\OneDrive - Some Firm\\plan v2.docx"),
        ("path", "$HOME/clients/x"),
        ("path", "-Users-someone-clients-x"),
        ("path", "/etc/hosts"),
        ("path", "~/work/client"),
        ("path", "C:\\Users\\Some One\\app.py"),
        ("path", "C:\\\\Users\\\\someone\\\\app.py"),
        ("path", "d:/work/app"),
        ("path", "\\\\server\\share\\plan.docx"),
        ("address", "192.168.1.20:8080"),
        ("address", "10.0.0.0/8"),
        ("address", "2001:db8::8a2e:370:7334"),
        ("address", "00:1A:2B:3C:4D:5E"),
        ("address", "db.prod.internal:5432"),
        ("url", "https://example.com/a_(b)?c=d#e"),
        ("url", "www.example.museum/a"),
        ("url", "example.com/private/repo"),
        ("url", "git@example.com:team/repo.git"),
        ("code", "`rm -rf $(ls | head)`"),
        ("code", "`total = price * 2`"),
        ("code", "```py\nprint(1)\n```"),
    ],
)
def test_a_value_goes_whole_and_its_sentence_stays(category, value):
    for template in ("see {}.", "see ({}), then", '"{}"', "at: {} and on"):
        expected = template.format(f"[redacted-{category}]")
        assert only(category).redact(template.format(value)).text == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('cd "/srv/app/old client files" && ls', 'cd "{}" && ls'),
        ("run '/usr/bin/env -i sh'", "run '{} -i sh'"),
        ("look in /srv/app and then fix src/a.py", "look in {} and then fix src/a.py"),
        ("read /srv/app/a.py before docs/b.txt", "read {} before docs/b.txt"),
        ("It is in /srv/App. Then stop", "It is in {}. Then stop"),
    ],
)
def test_a_path_with_blanks_ends_where_a_reader_would_end_it(text, expected):
    assert only(PATH).redact(text).text == expected.format("[redacted-path]")


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_pasted_code_goes_with_its_indented_lines(newline):
    text = newline.join(["This fails:", "def total(rows):", "    pass", "Why?"])
    assert only("code").redact(text).text.split() == ["This", "fails:", "[redacted-code]", "Why?"]


def test_a_plain_command_still_passes_every_other_rule():
    text = Redactor(RULES).redact("use `ssh 10.0.0.7 ls /home/an/shop -l`").text
    assert text == "use `ssh [redacted-address] ls [redacted-path] -l`"


def test_an_unclosed_fence_is_code_to_the_end():
    assert only("code").redact("look\n```\nanything").text == "look\n[redacted-code]"


@pytest.mark.parametrize(
    "text",
    [
        "No, use `pnpm install` and call `parse_date()` in src/app/main.py instead.",
        "no, use `uv run pytest -q` not `python -m pytest`, or `CI=1 ./go.sh --to=out/a.txt .`",
        "Run /commit, then GET /api/users/42 and/or read/write I/O at 24/7.",
        "Upgrade react@18.2.0 and @types/node to v1.2.3.4; use icon@2x.png.",
        "Move Node.js, ASP.NET and README.md by 12:30:45; run build.sh; std::vector, x[::2].",
        "import the data from the sheet, and let me know if it works (or not)",
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert Redactor(RULES).redact(text).text == text


@pytest.mark.parametrize(
    "text",
    [
        "/home/someone/x",
        "**/home/someone/x**",
        "\x1b[32m/home/someone/x",
        "文件在/Users/someone/x",
        "open file:///Users/someone/x",
        "PATH=/bin:/root/bin",
        "line\\n/mnt/c/work",
        "/tmp/build-1/out.json",
        "C:\\Users\\someone",
        "D:\\work\\x",
    ],
)
def test_a_place_on_somebodys_machine_is_a_leak(text):
    assert only(PATH).leaks(text)


@pytest.mark.parametrize(
    "text",
    [
        "#!/usr/bin/env python3",
        "run 2>/dev/null > /tmp/out.json",
        "cp /tmp/out dist/out",
        "GET /users/42/home/feed",
        "https://example.com/home/someone",
        "~/.claude/skills and $HOME/work/x and ./home/x",
        "/path/to/file or /home/<user>/x or /home/$USER/x",
        "C:\\Program Files\\Git",
    ],
)
def test_a_path_that_is_the_same_everywhere_is_no_leak(text):
    assert not only(PATH).leaks(text)
