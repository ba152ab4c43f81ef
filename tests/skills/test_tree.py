import os

import pytest

from agentkit.core.catalog import tree as rules
from agentkit.core.catalog.tree import File, Tree, TreeError, read_tree

EMPTY = File(b"")


def refusal(action, *arguments):
    with pytest.raises(TreeError) as caught:
        action(*arguments)
    return caught.value.code


def test_the_digest_is_the_published_one_and_leaves_out_noise(ak):
    ak.write("skill/SKILL.md", "hello\n")
    ak.write("skill/bin/go.sh", "true\n").chmod(0o700)
    for noise in (".git/HEAD", "bin/__pycache__/a.pyc", ".DS_Store", "bin/Thumbs.db"):
        ak.write(f"skill/{noise}", "x")
    assert read_tree(ak.project / "skill").digest == (
        "sha256:7b3e92faec404327dad843478e15748b02940ac8f8678f340cc539dc591902d8"
    )


def test_paths_are_in_the_order_of_their_utf8_bytes():
    paths = ["a/b", "a.b", "B", "\uff5e", "\U0001f600", "é"]
    assert list(Tree(dict.fromkeys(paths, EMPTY))) == sorted(paths, key=str.encode)


@pytest.mark.parametrize(
    "path",
    [
        *("", "/etc/x", "../x", "a/../b", "a//b", "./a", "a/", "a\\b", "c:x", "a*", "a?", 'a"'),
        *("a\nb", "a\x7f", "a\u202e", "a\udc80", "a ", "a./b", "NUL", "x/com1.txt", "aux .md"),
        *("PROGRA~1", "ab~2.json", ".ak-tmp.x", ".git/hooks/x", ".GIT/config", "a/.DS_Store"),
        *("x" * 256, "/".join("a" * 33), "/".join(["é" * 100] * 3)),
    ],
)
def test_an_unsafe_path_is_refused(path):
    assert refusal(Tree, {path: EMPTY}) == "tree.unsafe_path"


@pytest.mark.parametrize(
    "path", [".gitignore", "a b/tiếng việt.md", "console.md", "notes-v2~1.md", "a.md~", "x" * 255]
)
def test_an_ordinary_path_is_accepted(path):
    assert list(Tree({path: EMPTY})) == [path]


@pytest.mark.parametrize(
    ("paths", "code"),
    [
        ([], "tree.empty"),
        (["e\u0301.md", "\u00e9.md"], "tree.case_collision"),
        (["a.md", "A.md"], "tree.case_collision"),
        (["Docs/a", "docs/b"], "tree.case_collision"),
        (["a", "a/b"], "tree.case_collision"),
        ([str(n) for n in range(4097)], "tree.limit_exceeded"),
    ],
)
def test_each_rule_has_its_code(paths, code):
    assert refusal(Tree, dict.fromkeys(paths, EMPTY)) == code


@pytest.mark.parametrize(
    "make", [os.mkfifo, lambda p: p.symlink_to("SKILL.md"), lambda p: p.symlink_to("..")]
)
def test_only_regular_files_are_read(ak, make):
    folder = ak.write("skill/SKILL.md", "hello\n").parent
    make(folder / "odd")
    assert (list(read_tree(folder)), read_tree(folder).aside) == (["SKILL.md"], ("odd",))


def test_sizes_are_limited(ak):
    big = ak.write("skill/big", "")
    os.truncate(big, rules.MAX_FILE_BYTES + 1)
    assert refusal(read_tree, big.parent) == "tree.limit_exceeded"
    largest = File(bytes(rules.MAX_FILE_BYTES))
    assert refusal(Tree, dict.fromkeys("abcdefghi", largest)) == "tree.limit_exceeded"


def test_folders_count_as_entries_before_they_are_written():
    most = {f"{number}/a/b/c": EMPTY for number in range(rules.MAX_ENTRIES // 4)}
    assert len(Tree(most)) == len(most)
    assert refusal(Tree, {**most, "one-more": EMPTY}) == "tree.limit_exceeded"
