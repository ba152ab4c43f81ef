"""What is applied and installed is what the user meant by their edits, and no more."""

import json
import os
import shutil

import pytest

from agentkit import AkError, apply_candidate, install_skill, kit_status, roll_back
from agentkit.sdk.system import HAS_MODE_BITS
from tests.evolution.user import (
    append,
    apply,
    change,
    draft,
    install,
    kit_skill,
    mode,
    plugin_skill,
    record,
)

SCRIPT = "#!/bin/sh\necho one\n"
TOKEN = "ghp" + "_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"


@pytest.fixture
def own(ak):
    folder = ak.skill("ship", "Publish builds.", "Build it.\n", root=".claude/skills")
    ak.write(folder / "bin/go.sh", SCRIPT).chmod(0o755)
    ak.write(folder / "notes/old.md", "Old.\n")
    return folder


def listing(folder):
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*"))


@pytest.mark.parametrize(
    ("path", "permissions", "folder_permissions"),
    [
        (".env", 0o600, 0o755),
        (".env.local", 0o644, 0o755),
        ("keys/deploy.pem", 0o644, 0o755),
        ("accounts.txt", 0o600, 0o755),
        ("mine/accounts.txt", 0o644, 0o700),
    ],
)
def test_a_private_file_stays_out_of_the_draft_and_unchanged(
    ak, own, path, permissions, folder_permissions
):
    if path.endswith(".txt") and not HAS_MODE_BITS:
        pytest.skip("Windows keeps no mode bits")
    (secret := ak.write(own / path, "A=1\n")).chmod(permissions)
    permissions = mode(secret)
    secret.parent.chmod(folder_permissions)
    ak.write(own / ".env.example", "A=\n")
    files = draft(ak, "ship")
    assert (files / ".env.example").exists() and not (files / path).exists()
    append(files / "SKILL.md", "More.\n")
    apply(ak, "ship", files)
    assert (secret.read_text(), mode(secret)) == ("A=1\n", permissions)
    ak.write((files := draft(ak, "ship")) / path, "A=2\n")
    with pytest.raises(AkError, match="which is private"):
        record(ak, "ship", files)


@pytest.mark.posix("Windows keeps no mode bits")
def test_a_private_file_that_was_put_in_a_draft_is_refused(ak, own):
    ak.write((files := draft(ak, "ship")) / ".env", "A=1\n").chmod(0o600)
    with pytest.raises(AkError, match="is private"):
        record(ak, "ship", files)


@pytest.mark.posix("Windows keeps no mode bits")
def test_a_user_who_keeps_every_file_private_gets_a_private_draft(ak, own):
    for file in own.rglob("*.md"):
        file.chmod(0o600)
    assert [mode(file) for file in draft(ak, "ship").rglob("*.md")] == [0o600, 0o600]


def test_a_private_file_is_never_installed_in_a_project(ak):
    ak.write(kit_skill(ak, ak.project, "deploy", "") / ".env", "A=1\n").chmod(0o600)
    copy = install_skill("team/deploy").folder
    assert listing(copy) == ["SKILL.md"]
    shutil.rmtree(copy)
    name = change(ak, "deploy", "More.\n").candidate_id
    assert [w.code for w in install().plan.warnings] == ["kit.private_left_out"]
    assert listing(copy) == ["SKILL.md"]
    ak.write(copy / ".env", "A=mine\n")
    assert not install().plan.changed
    roll_back(name)
    install()
    assert listing(copy) == [".env"]


@pytest.mark.posix("Windows keeps no mode bits")
def test_a_user_wide_fork_keeps_its_private_file_private(ak):
    ak.write(plugin_skill(ak) / ".env", "A=1\n").chmod(0o600)
    change(ak, "ops:ship", "More.\n")
    install()
    assert [mode(file) for file in ak.home.rglob(".env")] == [0o600] * 3


@pytest.mark.parametrize("edit", ["near", "removed", "renamed", "in a command"])
def test_a_secret_that_the_skill_already_holds_is_never_printed(ak, own, edit):
    key = ["-----BEGIN " + "PRIVATE KEY-----", "TUlJRXZR" * 8, "-----END " + "PRIVATE KEY-----"]
    append(own / "SKILL.md", f"!`curl -u {TOKEN} x`\nLast line.\n")
    append(own / "notes/old.md", "\n".join([key[0], *key[1:2] * 6, key[2], "Last line.\n"]))
    files = draft(ak, "ship")
    for file in files.rglob("*.md"):
        old = {"near": "Last line", "removed": TOKEN, "in a command": "curl"}.get(edit, "Build")
        file.write_text(file.read_text().replace(old, "wget"))
    if edit == "renamed":
        (files / "notes/old.md").rename(files / "notes/older.md")
        (files / "notes/older.md").write_text("Nothing.\n")
    made = record(ak, "ship", files)
    printed = made.model_dump_json() + apply_candidate(made.candidate_id).model_dump_json()
    assert "wget" in printed and TOKEN[:12] not in printed and key[1] not in printed
    plan = apply(ak, "ship", files)
    assert (own / "SKILL.md").read_text() == (files / "SKILL.md").read_text()
    assert TOKEN not in ak("skills", "evolution", "show", plan.candidate_id).stdout


@pytest.mark.parametrize("permissions", [0o755, 0o750, 0o700])
@pytest.mark.posix("Windows keeps no mode bits")
def test_installed_files_keep_their_modes(ak, permissions):
    ak.write(kit_skill(ak, ak.project, "deploy", "") / "go.sh", SCRIPT).chmod(permissions)
    append((files := draft(ak, "deploy")) / "go.sh", "echo two\n")
    apply(ak, "deploy", files)
    install()
    script = ak.project / ".claude/skills/deploy/go.sh"
    assert mode(script) == permissions
    script.chmod(0o644)
    assert not kit_status().kits[0].scopes[0].current
    install()
    assert os.access(script, os.X_OK) and kit_status().kits[0].scopes[0].current


@pytest.mark.posix("Windows keeps no mode bits")
def test_chmod_in_a_draft_counts_but_a_rewrite_does_not_stop_a_script(ak, own):
    ak.write(own / "bin/off.sh", SCRIPT).chmod(0o755)
    files = draft(ak, "ship")
    ak.write(files / "bin/new.sh", SCRIPT).chmod(0o755)
    ak.write(files / "go.new", SCRIPT + "echo two\n").rename(files / "bin/go.sh")
    (files / "bin/off.sh").chmod(0o644)
    apply(ak, "ship", files)
    assert [mode(own / f"bin/{name}.sh") for name in ("new", "go", "off")] == [0o755, 0o755, 0o644]


@pytest.mark.parametrize(("opening", "newline"), [("", "\r\n"), ("\ufeff", "\n")])
def test_an_editors_line_endings_and_bom_make_no_difference(ak, own, opening, newline):
    clean, saved = draft(ak, "ship"), draft(ak, "ship")
    for files in (clean, saved):
        append(files / "bin/go.sh", "echo two\n")
        ak.write(files / "bin/new.sh", SCRIPT + "echo new\n")
    for file in filter(os.path.isfile, saved.parent.rglob("*")):
        file.write_bytes((opening + file.read_text().replace("\n", newline)).encode())
    assert record(ak, "ship", saved).overlay == record(ak, "ship", clean).overlay


def test_a_file_in_crlf_stays_so_unless_converting_it_is_the_change(ak, own):
    ak.write(own / "notes/old.md", "Old.\r\n")
    ak.write(own / "bin/go.sh", SCRIPT.replace("\n", "\r\n"))
    files = draft(ak, "ship")
    ak.write(files / "notes/old.md", "Old.\nNew.\n")
    ak.write(files / "bin/go.sh", SCRIPT)
    name = apply(ak, "ship", files).candidate_id
    assert (own / "notes/old.md").read_bytes() == b"Old.\r\nNew.\r\n"
    assert (own / "bin/go.sh").read_bytes() == SCRIPT.encode()
    assert "go.sh (changed, +2 -2, line endings)" in ak("skills", "evolution", "show", name).stdout


def test_what_editors_leave_behind_is_left_out(ak, own):
    files = draft(ak, "ship")
    append(files / "SKILL.md", "More.\n")
    left = "SKILL.md~ .SKILL.md.swp ._SKILL.md #SKILL.md# SKILL.md.bak SKILL.md.orig SKILL.md-e"
    more = "notes/.old.md.swo .idea/x.xml SKILL.md:Zone.Identifier ../delete.txt~ ../.vscode/a.json"
    for name in f"{left} {more}".split():
        ak.write(files / name, "x")
    (files / ".#SKILL.md").symlink_to("me@machine.1")
    assert [file.path for file in record(ak, "ship", files).diff] == ["SKILL.md"]


def test_an_overlay_that_was_edited_by_hand_is_tidied_too(ak):
    kit_skill(ak, ak.project, "deploy", "")
    text = change(ak, "deploy", "More.\n").overlay_dir / "files/SKILL.md"
    before = text.read_bytes()
    ak.write(f"{text}~", "x")
    text.write_bytes((before + b"By hand.\n").replace(b"\n", b"\r\n"))
    copy = install().plan.targets[0].folder
    assert listing(copy) == ["SKILL.md"]
    assert (copy / "SKILL.md").read_bytes() == before + b"By hand.\n"


@pytest.mark.posix("Windows keeps no mode bits")
def test_renaming_and_removing_in_a_draft_are_changes(ak, own):
    before, files = listing(own), draft(ak, "ship")
    (files / "bin").rename(files / "scripts")
    (files / "notes/old.md").unlink()
    name = apply(ak, "ship", files).candidate_id
    assert listing(own) == ["SKILL.md", "scripts", "scripts/go.sh"]
    assert mode(own / "scripts/go.sh") == 0o755
    roll_back(name)
    assert (listing(own), mode(own / "bin/go.sh")) == (before, 0o755)


def test_removing_a_copy_does_not_delete_a_file_that_was_edited_since(ak, own):
    (draft_files := draft(ak, "ship")).joinpath("notes/old.md").unlink()
    append(own / "notes/old.md", "Later.\n")
    with pytest.raises(AkError, match="would undo a change"):
        record(ak, "ship", draft_files)


def test_in_a_draft_of_version_1_a_removed_copy_deletes_nothing(ak, own):
    files = draft(ak, "ship")
    start = json.loads((files.parent / "origin.json").read_text())
    old = {"schema": "agentkit.skill-draft/v1", "skill": "ship", "sha256": start["sha256"]}
    ak.write(files.parent / "origin.json", json.dumps(old))
    (files / "notes/old.md").unlink()
    append(files / "SKILL.md", "More.\n")
    assert [file.path for file in record(ak, "ship", files).diff] == ["SKILL.md"]


@pytest.mark.parametrize("later", [0o664, 0o600])
@pytest.mark.posix("Windows keeps no mode bits")
def test_a_rollback_keeps_the_mode_that_a_file_was_given_since(ak, own, later):
    before = (own / "SKILL.md").read_text()
    name = change(ak, "ship", "More.\n").candidate_id
    (own / "SKILL.md").chmod(later)
    roll_back(name)
    assert ((own / "SKILL.md").read_text(), mode(own / "SKILL.md")) == (before, later)


def test_a_read_only_file_is_not_replaced(ak, own):
    (own / "SKILL.md").chmod(0o444)
    with pytest.raises(AkError, match="is read-only"):
        change(ak, "ship", "More.\n")


def test_links_and_odd_names_stay_as_they_are(ak, own):
    outside = ak.write(ak.folder / "outside/private.md", "Not yours.\n")
    ak.write(own / "node_modules/tool/cli.js", "")
    (own / "node_modules/.bin").mkdir()
    (own / "node_modules/.bin/tool").symlink_to("../tool/cli.js")
    (own / "out").symlink_to(outside.parent)
    (own / "out.md").symlink_to(outside)
    for name in ("re\u0301sume\u0301.md", "10:30.md"):
        ak.write(own / name, "x")
    before, files = listing(own), draft(ak, "ship")
    assert not [name for name in listing(files) if name.startswith(("out", "node"))]
    append(files / "SKILL.md", "More.\n")
    apply(ak, "ship", files)
    assert listing(own) == before
    for path in ("out.md", "out/new.md"):
        ak.write((files := draft(ak, "ship")) / path, "Through the link.\n")
        with pytest.raises(AkError, match="is a link"):
            apply(ak, "ship", files)
    assert (listing(outside.parent), outside.read_text()) == (["private.md"], "Not yours.\n")


def test_the_credential_files_of_common_tools_are_private(ak):
    folder = ak.skill("x", "Do x.")
    names = ".envrc .pgpass .aws/credentials client_secret_1.json a-service-account.json token.txt"
    for name in names.split():
        ak.write(folder / name, "value\n")
    assert [path.name for path in draft(ak, "x").iterdir()] == ["SKILL.md"]


@pytest.mark.posix("Windows keeps no mode bits")
def test_a_renamed_file_is_no_more_readable_than_its_skill(ak):
    folder = ak.skill("x", "Do x.")
    for file in (folder / "SKILL.md", ak.write(folder / "a.md", "Mine.\n")):
        file.chmod(0o600)
    files = draft(ak, "x")
    (files / "a.md").rename(files / "b.md")
    ak.write(files / ".ruff_cache/entry", "A linter ran here.\n")
    assert [file.path for file in apply(ak, "x", files).diff] == ["a.md", "b.md"]
    assert mode(folder / "b.md") == 0o600


def test_a_script_with_one_stray_cr_still_runs_after_an_editor_converts_it(ak):
    script = ak.skill("x", "Do x.") / "run.sh"
    script.write_bytes(b"#!/bin/sh\n# pasted\r\ntrue\n")
    files, edited = draft(ak, "x"), "#!/bin/sh\r\n# pasted\r\nfalse\r\n"
    (files / "run.sh").write_bytes(edited.encode("utf-16"))
    with pytest.raises(AkError, match="saved as UTF-16"):
        record(ak, "x", files)
    (files / "run.sh").write_bytes(edited.encode())
    apply(ak, "x", files)
    assert script.read_bytes() == b"#!/bin/sh\n# pasted\nfalse\n"
