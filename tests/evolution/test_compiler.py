import shutil
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agentkit import AkError
from agentkit.core.catalog.tree import File, Tree
from agentkit.core.records import plain
from agentkit.features.improve.diffs import file_diff
from agentkit.features.improve.overlays import Overlay, as_draft, compile_draft

BASE = Tree(
    {
        "SKILL.md": File(b"one\ntwo\nthree\n"),
        "go.sh": File(b"true\n", "100755"),
        "logo.png": File(b"\x89PNG\0"),
    }
)
PATCH = "patches/SKILL.md.diff"
QUICK = settings(derandomize=True, database=None, deadline=None, max_examples=60)
texts = st.lists(
    st.sampled_from(["a\n", "b\n", "\n", "a\r\n", "-- x\n", "@@\n", "\\ y\n", "é\x0c\u2028", " "]),
    max_size=25,
).map("".join)


def compiled(draft, base=BASE):
    return compile_draft({name: File(text.encode()) for name, text in draft.items()}, base)


def diffs(base, wanted):
    ops = compile_draft(as_draft(base, wanted), base).ops
    return [file_diff(op, base, wanted) for op in ops]


def result(draft, base=BASE):
    return compiled(draft, base).compose(base)


def test_a_draft_compiles_to_the_published_overlay_format():
    base = Tree({"SKILL.md": File(b"hello\n")})
    hunk = "@@ -1,1 +1,1 @@\n-hello\n+hi\n"
    overlay = compiled({PATCH: f"--- a\t2027\n+++ b\n{hunk}", "files/tips.md": "ok\n"}, base)
    expected = base["SKILL.md"].sha256
    assert plain(overlay) == {
        "schema": "agentkit.skill-overlay/v1",
        "baseTreeDigest": base.digest,
        "ops": [
            {"op": "patch", "path": "SKILL.md", "expectSha256": expected, "patch": hunk},
            {"op": "add", "path": "tips.md", "contentBase64": "b2sK"},
        ],
    }


def test_unchanged_files_compile_to_nothing_and_leave_room_for_other_changes():
    copy = {"files/SKILL.md": "one\ntwo\nthree\n", "files/go.sh": "true\n"}
    assert compiled(copy).ops == ()
    changed = result(copy | {PATCH: "@@ -2 +2 @@\n-two\n+2\n", "delete.txt": "go.sh"})
    assert changed == {"SKILL.md": File(b"one\n2\nthree\n"), "logo.png": BASE["logo.png"]}


def test_a_patch_that_changes_nothing_does_not_hide_a_file_that_does():
    draft = {"files/SKILL.md": "new\n", PATCH: "@@ -1 +1 @@\n-one\n+one\n"}
    assert result(draft)["SKILL.md"].content == b"new\n"


def test_a_patch_that_an_editor_saved_with_crlf_keeps_the_files_own_endings():
    patch = "@@ -1 +1 @@\n-one\n+1\n"
    assert compiled({PATCH: patch.replace("\n", "\r\n")}) == compiled({PATCH: patch})


def test_lists_are_read_as_users_save_them():
    changed = result(
        {
            "files/go.sh": "false\n",
            "files/a b.sh": "",
            PATCH: "\ufeff@@ -1 +1 @@ heading\n-one\n+1",
            "delete.txt": "\ufeff\r\nlogo.png \r\n",
            "modes.txt": "\n100755\ta b.sh\r\n100755 SKILL.md",
        }
    )
    assert changed == {
        "SKILL.md": File(b"1\ntwo\nthree\n", "100755"),
        "a b.sh": File(b"", "100755"),
        "go.sh": File(b"false\n", "100755"),
    }


@pytest.mark.parametrize(
    ("draft", "code", "words"),
    [
        ({PATCH: "@@ -1 +1 @@\n-one\n+1\n@@ -3 +3 @@\n-3\n+x\n"}, "overlay.conflict", "hunk 2"),
        ({PATCH: "@@ -1 +1 @@\n-two\n+2\n"}, "overlay.conflict", f"{PATCH} does not fit: hunk 1"),
        ({PATCH: "@@ -1 +1 @@\n-one\r\n+1\r\n"}, "overlay.conflict", "line ending"),
        ({PATCH: "@@ -9,0 +10 @@\n+x\n"}, "overlay.conflict", "past line 3"),
        ({PATCH: "@@ -1 +1 @@\n-one\n+1\n\\ No newline\n"}, "overlay.conflict", "without a new"),
        ({"patches/no.md.diff": "@@ -1 +1 @@\n-a\n+b\n"}, "overlay.conflict", "no such file"),
        ({"patches/logo.png.diff": "@@ -1 +1 @@\n-a\n+b\n"}, "overlay.conflict", "not UTF-8"),
        ({"delete.txt": "\nno.md"}, "overlay.conflict", "delete.txt line 2"),
        ({"modes.txt": "100755 no.md"}, "overlay.conflict", "modes.txt line 1"),
        ({PATCH: "@@ -1,2 +1,2 @@\n-one\n+1\n"}, "overlay.invalid", "numbers of lines"),
        ({PATCH: "@@ -1 +1 @@\n-one\n+1\n+2\n"}, "overlay.invalid", "more lines"),
        ({PATCH: "@@ -2 +3 @@\n-two\n+2\n"}, "overlay.invalid", "must start at +2"),
        ({PATCH: "@@ -2 +2 @@\n-two\n+2\n@@ -1 +1 @@\n-one\n+1\n"}, "overlay.invalid", "order"),
        ({PATCH: "@@ -1 +1 @@\n-one\n+1\n--- b\n+++ b\n"}, "overlay.invalid", "second file"),
        ({PATCH: "@@\n-one\n"}, "overlay.invalid", "needs a header"),
        ({PATCH: "```diff\n"}, "overlay.invalid", "line 1"),
        ({PATCH: ""}, "overlay.invalid", "no hunk"),
        ({PATCH: "x" * (2**20 + 1)}, "overlay.invalid", "1 MiB"),
        ({"patches/x.diff": "new file mode 120000\n"}, "overlay.invalid", "link"),
        ({"files/go.sh": "x", "delete.txt": "go.sh"}, "overlay.invalid", "another way"),
        ({"modes.txt": "755 go.sh"}, "overlay.invalid", "100755 <path>"),
        ({"modes.txt": "100755 go.sh\n100644 go.sh"}, "overlay.invalid", "second mode"),
        ({"delete.txt": "go.sh\n" * 4097}, "overlay.invalid", "at most 4096"),
        ({"SKILL.md": "x"}, "overlay.invalid", "layout"),
        ({"patches/SKILL.md.patch": "x"}, "overlay.invalid", "layout"),
        ({"delete.txt": "../other/SKILL.md"}, "tree.unsafe_path", ".."),
        ({"modes.txt": "100755 /bin/x"}, "tree.unsafe_path", "empty"),
        ({"patches/...diff": "@@ -0,0 +1 @@\n+x\n"}, "tree.unsafe_path", ".."),
        ({"files/e\u0301.md": "x"}, "tree.non_nfc_path", "NFC"),
        ({"files/skill.md": "x"}, "tree.case_collision", "skill.md"),
        ({"files/go.sh/x": "x", "delete.txt": "go.sh"}, "tree.case_collision", "go.sh/x"),
        ({"delete.txt": "SKILL.md\ngo.sh\nlogo.png"}, "tree.empty", "one file"),
    ],
)
def test_a_draft_that_does_not_compile_names_the_cause(draft, code, words):
    with pytest.raises(AkError) as caught:
        compiled(draft)
    assert (caught.value.code, words in caught.value.message) == (code, True), caught.value


@pytest.mark.parametrize(
    "tool", [["diff", "-u"], ["diff", "-U0"], ["git", "diff", "--no-index", "--no-color"]]
)
def test_patches_that_real_tools_write_give_the_new_text(ak, tool):
    if not shutil.which(tool[0]):
        pytest.skip(f"{tool[0]} is not installed")

    @QUICK
    @given(texts, texts)
    def check(old, new):
        files = ak.write("old", old), ak.write("new", new)
        if patch := subprocess.run([*tool, *files], capture_output=True).stdout.decode():
            base = Tree({"SKILL.md": File(old.encode())})
            assert result({PATCH: patch}, base)["SKILL.md"].text == new

    check()


def test_the_headers_of_git_diff_add_delete_and_set_modes():
    changed = result(
        {
            PATCH: "diff --git a/SKILL.md b/SKILL.md\nold mode 100644\nnew mode 100755\n",
            "patches/n.diff": "new file mode 100755\n--- /dev/null\n+++ b/n\n@@ -0,0 +1 @@\n+n\n",
            "patches/go.sh.diff": "--- a/go.sh\n+++ /dev/null\n@@ -1 +0,0 @@\n-true\n",
        }
    )
    assert {path: file.mode for path, file in changed.items()} == {
        "SKILL.md": "100755",
        "logo.png": "100644",
        "n": "100755",
    }


files = st.builds(File, texts.map(str.encode), st.sampled_from(["100644", "100755"]))
trees = st.dictionaries(st.sampled_from(["a", "b/c", "d e"]), files, min_size=1).map(Tree)


@QUICK
@given(trees, trees)
def test_any_change_survives_the_draft_layout_and_storage(base, wanted):
    overlay = compile_draft(as_draft(base, wanted), base)
    assert Overlay.model_validate(plain(overlay)).compose(base) == wanted


@QUICK
@given(texts, texts, st.sampled_from(["", "same\n" * 6000]))
def test_the_diff_that_is_shown_is_a_patch_of_the_whole_change(old, new, padding):
    base, wanted = (Tree({"SKILL.md": File((padding + text).encode())}) for text in (old, new))
    for shown in diffs(base, wanted):
        assert result({PATCH: shown.diff}, base) == wanted


@QUICK
@given(st.lists(st.sampled_from([*"+- \\\n", "one", "@@ -1 +1 @@\n", "@@ -0,0 +1 @@\n", "--- "])))
def test_no_patch_crashes_the_compiler(parts):
    try:
        assert "SKILL.md" in result({PATCH: "".join(parts)})
    except AkError as error:
        assert PATCH in error.message


def test_a_long_deleted_file_is_counted_and_not_listed():
    base = Tree({**BASE, "data.csv": File(b"1\n" * 6000 + b"2")})
    (shown,) = diffs(base, BASE)
    assert (shown.op, shown.diff, shown.lines_removed) == ("delete", None, 6001)
