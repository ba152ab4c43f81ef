import re
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agentkit.sdk.evidence import (
    Action,
    AgentText,
    Cue,
    ErrorClass,
    Interruption,
    Kind,
    Place,
    ToolRun,
    Turn,
    UserWords,
)
from agentkit.testing.checks.evidence import check_scanner
from agentkit_scanner_signals import ak_evidence_scanners

(SCANNER,) = ak_evidence_scanners()
DONE = AgentText(1, "I added the endpoint.")
ASKED = AgentText(1, "Shall I add a cache, or leave it?")


def scan(text, before=(DONE,), place=Place.PROMPT, after=()):
    signals = list(SCANNER.scan(Turn([UserWords(5, text, place), *after], before)))
    assert len(signals) <= 1
    return signals[0] if signals else None


def kind_of(text, **context):
    signal = scan(text, **context)
    return signal and signal.kind


def spellings(text):
    """As typed on different keyboards: composed, decomposed, bare and in capitals."""
    decomposed = unicodedata.normalize("NFD", text)
    bare = decomposed.replace("đ", "d").replace("Đ", "D").encode("ascii", "ignore").decode()
    return [text, decomposed, bare, text.upper(), text.replace("'", "’")]


def test_it_conforms():
    check_scanner(SCANNER)


MEANINGS = {
    Kind.CORRECTION: [
        "no, use pnpm instead",
        "That's not what I asked for",
        "why did you delete the fixtures?",
        "shouldn't we validate the token first?",
        "Don't touch the lockfile",
        "you forgot the migration",
        "it still doesn't work",
        "can you make it shorter?",
        "you should have used the release skill",
        "that was a job for /deploy",
        "is that not what the middleware is for?",
        "the tests are red",
        "put the old heading back",
        "hmm, but we already have a parser",
        "không, dùng pnpm đi",
        "sai rồi, phải là cổng 8080",
        "đừng sửa file cấu hình",
        "sao bạn lại xóa mấy cái test?",
        "vẫn bị lỗi",
        "ý mình là trang đăng nhập",
        "bạn quên cập nhật tài liệu",
        "chưa đúng, làm lại nhé",
    ],
    Kind.VERIFIED_SUCCESS: [
        "that fixed it, thanks",
        "It works now.",
        "ok, works. great",
        "chạy được rồi, cảm ơn",
        "hết lỗi rồi",
    ],
    Kind.INTENDED_OUTCOME: [
        "add a retry to the upload",
        "no problem, now write the changelog",
        "make sure it works on Windows",
        "deploy when the tests pass",
        "yes, and then open a pull request",
        "don't forget to update the docs",
        'translate "no, that is wrong, you forgot it" into French',
        "release notes for 2.1",
        "add a warning for when the config is missing",
        "log it if the upload fails",
        "track down why the export is slow",
        "add a cache, which expires hourly",
        "viết test cho trang thanh toán",
        "dùng redis để cache kết quả",
        "không sao, giờ viết tài liệu giúp mình",
        "kiểm tra xem đã chạy được chưa rồi báo mình",
    ],
    None: [
        "",
        "no problem",
        "No, that's fine",
        "yes please",
        "ok, go ahead",
        "let's do option 2",
        "thanks!",
        "does it work now?",
        "where is the config read?",
        "I wonder how large it gets",
        "$ make deploy\nuploading 3 files",
        "không sao đâu",
        "đúng rồi, làm đi",
        "ừ, tiếp tục nhé",
    ],
}


@pytest.mark.parametrize(
    ("text", "kind"), [(text, kind) for kind, texts in MEANINGS.items() for text in texts]
)
def test_words_mean_the_same_however_they_are_typed(text, kind):
    assert [kind_of(spelling) for spelling in spellings(text)] == [kind] * 5


OTHER_LANGUAGES = {
    Kind.CORRECTION: """
        你搞错了，是另一个文件 / 不要用npm，用pnpm / 還是報錯 / 我说的是登录页面
        为什么你把测试删了 / 怎么又把测试删了？ / 付録が抜けています / 月別ではなく週別で
        なんでテストを消したの？ / 표 말고 목록으로 해줘 / te faltó el apéndice
        そうじゃなくて、ログイン画面です / まだエラーが出ます / 勝手にコミットしないで
        いや、pnpmを使って
        아니, 그거 말고 로그인 페이지 / 여전히 안 돼 / 테스트 삭제하지 마 / 왜 테스트를 지웠어?
        no, eso no es lo que pedí / sigue fallando / te olvidaste de la migración / no uses npm
    """,
    Kind.INTENDED_OUTCOME: """
        不错，现在写更新日志 / 如果上传错了就记录日志 / 别忘了更新文档 / 给登录页面加一个按钮
        違うブランチも確認して / ドキュメントの更新を忘れないでください / テストを実行してください
        로그인 페이지에 버튼을 추가해줘 / 업로드가 안 되면 로그를 남겨줘 / 문서 업데이트 잊지 마
        間違いがないか確認して / 日本語だけではなく英語版も作って / revisa si algo está mal
        잊지 말고 문서도 써줘
        añade un botón a la página / no hay problema, ahora escribe el resumen
    """,
    None: "好的，继续 / 这样对不对？ / はい、お願いします / 네, 계속 진행해줘 / vale, gracias",
}


@pytest.mark.parametrize("kind", OTHER_LANGUAGES)
def test_chinese_japanese_korean_and_spanish_are_read(kind):
    for text in re.split(r" / |\n\s*", OTHER_LANGUAGES[kind].strip()):
        for spelling in (text, unicodedata.normalize("NFD", text)):
            assert (kind_of(spelling), SCANNER.reads(spelling)) == (kind, True), text


def test_the_first_words_of_a_session_are_a_request():
    assert kind_of("the build is broken, don't use the cache", before=()) is Kind.INTENDED_OUTCOME


def test_a_bare_no_answers_a_question_and_corrects_a_statement():
    assert kind_of("no", before=[ASKED]) is None
    assert kind_of("no") is Kind.CORRECTION


def test_an_alternative_corrects_finished_work_but_only_answers_a_question():
    assert kind_of("a queue instead of a cache") is Kind.CORRECTION
    assert kind_of("a queue instead of a cache", before=[ASKED]) is Kind.INTENDED_OUTCOME


@pytest.mark.parametrize(
    ("text", "context", "cue"),
    [
        ("run the linter first", {"place": Place.REJECTION}, Cue.REJECTION),
        ("run the linter first", {"before": [DONE, Interruption(2, True)]}, Cue.REJECTION),
        ("we already have a parser", {"before": [DONE, Interruption(2)]}, Cue.INTERRUPTION),
        ("we already have a parser", {"place": Place.MID_TURN}, Cue.MID_TURN),
        ("the port is 8080", {"after": [AgentText(6, "You're right, sorry.")]}, Cue.WORDING),
    ],
)
def test_structure_makes_a_correction_of_mild_words(text, context, cue):
    assert kind_of(text) is Kind.INTENDED_OUTCOME
    signal = scan(text, **context)
    assert (signal.kind, signal.cue) == (Kind.CORRECTION, cue)


def test_a_mild_doubt_disputes_a_claim_and_only_discusses_an_explanation():
    doubt = "isn't the port 8080?"
    assert kind_of(doubt) is Kind.CORRECTION
    assert kind_of(doubt, before=[AgentText(1, "The proxy listens on port 80.")]) is None


def test_weak_signs_do_not_add_up_over_a_long_request():
    request = "sketch a plan for billing, " + "teams only though, " * 8
    assert kind_of(request) is Kind.INTENDED_OUTCOME


def test_a_plain_question_is_no_correction_even_after_a_rejection():
    assert scan("what does this command do?", place=Place.REJECTION) is None


def test_a_fault_given_to_a_command_is_its_task():
    assert kind_of("the export is broken") is Kind.CORRECTION
    assert kind_of("the export is broken", place=Place.ARGUMENTS) is Kind.INTENDED_OUTCOME


def test_a_question_confirms_nothing():
    assert kind_of("works?") is not Kind.VERIFIED_SUCCESS


def test_going_on_after_an_interruption_is_no_correction():
    assert scan("sorry, continue", before=[DONE, Interruption(2, rejected=True)]) is None


@pytest.mark.parametrize(
    ("text", "favours", "opposes"),
    [
        ("No, use pnpm, not npm.", ["pnpm"], ["npm"]),
        ("use `uv` instead of pip", ["uv"], ["pip"]),
        ("Don't use tabs", [], ["tabs"]),
        ("don't squash the commits", [], ["squash the commits"]),
        ("no, always squash", ["squash"], []),
        ("đừng dùng npm, dùng pnpm nhé", ["pnpm"], ["npm"]),
        ("khong, dung pnpm thay vi npm", ["pnpm"], ["npm"]),
        (unicodedata.normalize("NFD", "sai rồi, dùng yarn chứ không phải npm"), ["yarn"], ["npm"]),
    ],
)
def test_a_correction_points_at_what_it_favours_and_opposes(text, favours, opposes):
    signal = scan(text)
    assert [text[start:end] for start, end in signal.favours] == favours
    assert [text[start:end] for start, end in signal.opposes] == opposes


PIECES = [
    "no",
    "use",
    "don't",
    "not",
    "đừng",
    "dùng",
    "İ",
    "x",
    ",",
    "\n",
    "`",
    '"',
    "'",
    ">",
    "->",
]


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=4), max_size=12).map(" ".join))
def test_spans_lie_inside_any_text(text):
    signal = scan(text, place=Place.REJECTION)
    for start, end in (*signal.favours, *signal.opposes) if signal else ():
        assert 0 <= start < end <= len(text)


def judge(command, output, failed=False, action=Action.COMMAND):
    signals = list(SCANNER.scan(Turn([ToolRun(2, 1, action, command, output, failed)])))
    return [signal.error or signal.kind for signal in signals]


@pytest.mark.parametrize(
    ("command", "passing", "failing"),
    [
        ("uv run pytest -q | tail", "12 passed in 0.4s", "1 failed, 11 passed in 0.4s"),
        ("python -m unittest", "Ran 3 tests in 0.1s\n\nOK", "FAILED (failures=1)"),
        ("cd api && go test ./...", "ok  \tshop/api\t0.2s", "ok  \ta\t0.2s\nFAIL\tb\t0.1s"),
        ("cargo test", "test result: ok. 4 passed; 0 failed", "test result: FAILED. 3 passed"),
        ("CI=1 npm run test:unit", "Tests:  9 passed, 9 total", "Tests:  2 failed, 7 passed"),
        ("npx mocha", "  5 passing (9ms)", "  4 passing\n  1 failing"),
        ("bundle exec rspec", "7 examples, 0 failures", "7 examples, 1 failure"),
        ("dotnet test", "Passed!  - Failed: 0, Passed: 8", "Failed!  - Failed: 1, Passed: 7"),
        ("mvn verify", "Tests run: 5, Failures: 0, Errors: 0", "Tests run: 5, Failures: 2"),
    ],
)
def test_what_the_tests_printed_decides(command, passing, failing):
    assert judge(command, passing) == [Kind.VERIFIED_SUCCESS]
    assert judge(command, failing) == [ErrorClass.TESTS_FAILED]


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("pytest", ""),
        ("pytest", "no tests ran in 0.01s"),
        ("go test -run Nope ./...", "ok  \tshop/api\t0.2s [no tests to run]"),
        ("cat test.log", "12 passed in 0.4s"),
        ("cd tests && grep -r FAIL tests", "FAIL: old"),
        ("git commit -m 'test: 12 passed'", "[main 1a2b] test: 12 passed"),
    ],
)
def test_exit_status_and_quoted_results_prove_nothing(command, output):
    assert judge(command, output) == []


@pytest.mark.parametrize(
    ("action", "target", "output", "error"),
    [
        (Action.COMMAND, "pnpm i", "sh: pnpm: command not found", ErrorClass.COMMAND_NOT_FOUND),
        (Action.COMMAND, "python a.py", "No module named 'x'", ErrorClass.DEPENDENCY_MISSING),
        (Action.COMMAND, "go test .", "FAIL\tshop [build failed]", ErrorClass.BUILD_FAILED),
        (Action.COMMAND, "ruff check", "Found 2 errors.", ErrorClass.LINT_FAILED),
        (Action.COMMAND, "./go.sh", "./go.sh: Permission denied", ErrorClass.PERMISSION_DENIED),
        (Action.COMMAND, "gh pr --x", "unknown flag: --x", ErrorClass.BAD_USAGE),
        (Action.COMMAND, "make", "Command timed out after 2m", ErrorClass.TIMEOUT),
        (Action.COMMAND, "git pull", "Could not resolve host: a", ErrorClass.NETWORK),
        (Action.COMMAND, "./app", "panic: nil map", ErrorClass.CRASH),
        (Action.COMMAND, "grep x gone", "gone: No such file", ErrorClass.FILE_NOT_FOUND),
        (Action.COMMAND, "git push", "Exit code 1\nrejected", ErrorClass.COMMAND_FAILED),
        (Action.COMMAND, "s repo:*", "no matches found: repo:*", ErrorClass.UNQUOTED_PATTERN),
        (Action.COMMAND, "gh pr create", "must first push the", ErrorClass.BRANCH_NOT_PUSHED),
        (Action.COMMAND, "gh api x", "gh: Not Found (HTTP 404)", ErrorClass.NOT_FOUND_ON_SERVER),
        (Action.COMMAND, "git push", "! [rejected] (fetch first)", ErrorClass.BRANCH_BEHIND),
        (Action.COMMAND, "git pull", "CONFLICT (content): a.py", ErrorClass.MERGE_CONFLICT),
        (Action.COMMAND, "sh up.sh", "REGION: unbound variable", ErrorClass.SETTING_MISSING),
        (Action.COMMAND, "./a.py", "FileNotFoundError: No such file", ErrorClass.FILE_NOT_FOUND),
        (Action.EDIT, "a.py", "String to replace not found", ErrorClass.EDIT_FAILED),
        (Action.SKILL, "ship", "Unknown skill: ship", ErrorClass.SKILL_NOT_LOADED),
        (Action.OTHER, "", "Bad gateway", ErrorClass.TOOL_FAILED),
    ],
)
def test_a_failure_has_a_class(action, target, output, error):
    assert judge(target, output, failed=True, action=action) == [error]


def test_a_search_that_finds_nothing_is_no_failure():
    assert judge("ls src | grep legacy", "Exit code 1", failed=True) == []


def test_a_reminder_to_read_before_editing_is_no_failure():
    assert judge("a.py", "File has not been read yet.", failed=True, action=Action.EDIT) == []


def test_tests_that_run_after_a_script_count_and_words_inside_it_do_not():
    script = "python3 - <<'EOF'\nprint('pytest')\nEOF\n"
    assert judge(script + "go test ./...", "ok  \tshop\t0.2s") == [Kind.VERIFIED_SUCCESS]
    assert judge(script, "12 passed") == []


def test_the_answer_to_a_question_is_no_new_task():
    assert kind_of("yes, in memory and for an hour", before=[ASKED]) is None
