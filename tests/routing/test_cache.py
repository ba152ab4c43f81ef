"""The cache changes how long a route takes, and nothing else."""

import errno
import json
import os
import random
import shutil
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from agentkit import Router, read_listing
from agentkit.core.routing.index import StaleIndexError
from agentkit.features.route.output import route_json

INTENT = "write release notes for the schema migration"
WORDS = "release notes schema migration flaky tests changelog column deploy photo crop"


def route(ak, **options):
    return ak("skills", "route", INTENT, "--json", **options)


def answer(**options):
    routed = Router.load(**options).route(INTENT)
    return route_json(routed), routed.ranking


def settle():
    """Until the newest file is old enough for its stamp to be trusted."""
    time.sleep(0.07)


def test_warm_cold_corrupt_unwritable_and_racing_print_the_same(ak, skills):
    ak.write(skills / "broken" / "SKILL.md", b"\0\1")
    settle()
    cold = route(ak)
    assert cold.data["candidates"]
    assert cold.data["warnings"]
    assert route(ak) == cold
    for file in (ak.cache / "routing").iterdir():
        file.write_bytes(b"rubbish" * 1000)
    assert route(ak) == cold
    assert route(ak, env={"XDG_CACHE_HOME": str(ak.write("a-file", ""))}) == cold
    shutil.rmtree(ak.cache)
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(lambda _: route(ak), range(8))) == [cold] * 8
    assert route(ak, env={"PYTHONHASHSEED": "7"}) == cold


def test_no_damage_to_the_index_changes_an_answer(ak, skills):
    settle()
    expected = answer()
    (file,) = (ak.cache / "routing").glob("index-*")
    sound = file.read_bytes()
    chance = random.Random(1)
    for _ in range(60):
        damaged = bytearray(sound)
        for _ in range(chance.choice([1, 20, 400])):
            damaged[chance.randrange(len(damaged))] ^= 1 << chance.randrange(8)
        file.write_bytes(damaged[: chance.choice([None, None, chance.randrange(len(damaged))])])
        assert answer() == expected


def test_damage_that_a_caller_will_not_wait_to_mend_is_mended_by_the_next_load(ak, skills):
    settle()
    Router.load()
    (file,) = (ak.cache / "routing").glob("index-*")
    with closing(sqlite3.connect(file)) as index, index:
        index.execute("DELETE FROM item WHERE key LIKE 'lexical/note/%'")
    with pytest.raises(StaleIndexError):
        Router.load(most_changes=0).route(INTENT)
    Router.load()  # as the hook's detached process does
    assert Router.load(most_changes=0).route(INTENT).candidates


def test_the_index_foresees_the_hosts_list_as_the_skills_do(ak, skills, monkeypatch):
    monkeypatch.setenv("SLASH_COMMAND_TOOL_CHAR_BUDGET", "30000")
    for settings in "{}", '{"skillListingMaxDescChars": 9}':
        ak.write(ak.claude_home / "settings.json", settings)
        settle()
        router = Router.load(as_host=True)
        assert read_listing([], measured=router.measures) == read_listing(router.skills)


def test_an_updated_index_always_equals_a_fresh_one(ak, monkeypatch):
    chance = random.Random(2)
    roots = [ak.claude_home / "skills", ak.project / ".claude" / "skills"]
    for step in range(60):
        root, name = chance.choice(roots), f"skill-{chance.randrange(6)}"
        if chance.random() < 0.25:
            shutil.rmtree(root / name, ignore_errors=True)
        else:
            hidden = "disable-model-invocation: true" * (chance.random() < 0.2)
            ak.skill(name, " ".join(chance.sample(WORDS.split(), 4)), root=root, frontmatter=hidden)
        if step % 6 == 0:
            settle()
        updated = answer()
        with monkeypatch.context() as patch:
            patch.setenv("XDG_CACHE_HOME", str(ak.folder / "unused"))
            assert updated == answer(write_cache=False)


def move_and_link(path, to):
    path.symlink_to(path.rename(to))


def exports(**paths):
    return json.dumps({"exports": {"skills": [{"name": n, "path": p} for n, p in paths.items()]}})


CHANGES = {
    "the home becomes a link": lambda ak: move_and_link(ak.claude_home, ak.home / "dotfiles"),
    "a root leaves the project": lambda ak: move_and_link(ak.project / ".claude", ak.home / "out"),
    "a kit renames": lambda ak: ak.write("kits/team/kit.yaml", exports(schema="folder")),
    "a Skill turns into a plugin": lambda ak: (
        ak.project / ".claude/skills/both/SKILL.md"
    ).unlink(),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_change_that_edits_no_skill_is_seen(ak, skills, monkeypatch, change):
    both = ak.skill("both", "Write notes.", root=".claude/skills")
    ak.skill("inner", "Write release notes.", root=both / "skills")
    ak.write(both / ".claude-plugin/plugin.json", "{}")
    ak.skill("folder", "Plan a migration.", root="kits/team")
    ak.write("kits/team/kit.yaml", exports(plan="folder"))
    settle()
    before = answer()
    CHANGES[change](ak)
    updated = answer()
    monkeypatch.setenv("XDG_CACHE_HOME", str(ak.folder / "unused"))
    assert before != updated == answer()


def test_one_folder_under_two_names_is_scored_under_each(ak):
    ak.skill("folder", "Write release notes.", root="kits/team")
    ak.write("kits/team/kit.yaml", exports(migration="folder", photo="folder"))
    assert [each.skill.alias for each in answer()[1]] == ["migration", "photo"]


@pytest.mark.parametrize("call", ["open", "scandir"])
def test_a_passing_read_error_is_not_remembered(ak, skills, monkeypatch, call):
    real = getattr(os, call)

    def failing(path, *rest, **options):
        if str(path).startswith(str(skills)):
            raise OSError(errno.EIO, "Input/output error")
        return real(path, *rest, **options)

    settle()
    with monkeypatch.context() as patch:
        patch.setattr(os, call, failing)
        assert not Router.load().catalog.skills
    assert len(Router.load().catalog.skills) == 3


def test_an_edit_that_keeps_size_and_mtime_is_seen(ak, skills):
    file = skills / "flaky-tests" / "SKILL.md"
    settle()
    assert Router.load().catalog.find("flaky-tests").description.startswith("Diagnose")
    before = file.stat()
    file.write_text(file.read_text().replace("Diagnose", "Unravels"))
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert Router.load().catalog.find("flaky-tests").description.startswith("Unravels")


def test_only_changed_skills_are_read_again_even_in_a_new_project(ak, skills):
    settle()
    with pytest.raises(StaleIndexError):
        Router.load(most_changes=2)
    Router.load()
    other = ak.folder / "other"
    ak.skill("local", "A project's own.", root=other / ".claude" / "skills")
    assert len(Router.load(other, most_changes=1).catalog.skills) == 4


@pytest.mark.posix("only POSIX forks to check a large catalog")
def test_an_edit_anywhere_in_a_large_catalog_is_seen(ak):
    folders = [ak.skill(f"skill-{number:04}", "Idle.") for number in range(3100)]
    for folder in None, folders[0], folders[300]:
        if folder:
            ak.skill(folder.name, INTENT)
        settle()
        aliases = [each["alias"] for each in route(ak).data["candidates"]]
        assert folder.name in aliases if folder else not aliases


def test_the_cache_stays_bounded(ak, skills):
    for number in range(80):
        Router.load(ak.write(ak.folder / f"project-{number}" / "file", "").parent)
    assert len(list((ak.cache / "routing").iterdir())) <= 64


def test_a_warm_route_imports_nothing_heavy(ak, skills):
    ak.write(ak.claude_home / "settings.json", "{}")
    ak.write("kits/team/kit.yaml", "name: team")
    settle()
    # In a new environment, the first run may leave a `__pycache__` in an import folder. That looks
    # like an install, so the second run looks for plugins once more.
    for _ in range(2):
        route(ak)
        settle()
    command = [*ak.command, "skills", "route", INTENT, "--json"]
    timed = subprocess.run(
        command, env=ak.env | {"PYTHONPROFILEIMPORTTIME": "1"}, capture_output=True, text=True
    )
    imported = {line.rpartition("|")[2].strip() for line in timed.stderr.splitlines()}
    assert "_sqlite3" in imported
    heavy = {"typer", "stevedore", "pluggy", "pydantic", "yaml", "httpx", "rich", "numpy"}
    assert not imported & (heavy | {"dataclasses", "inspect"})


AS_IF_LARGE = """
import os, sys, agentkit.__main__, agentkit.core.routing.index
agentkit.core.routing.index._MANY_FILES = 0
os.register_at_fork(before=lambda: os.write(2, b"forked"))
if sys.argv[1:]:
    agentkit.__main__.main()
agentkit.Router.load()
"""


@pytest.mark.posix("only POSIX forks to check a large catalog")
def test_only_the_command_forks_and_a_change_in_either_half_is_seen(ak):
    def run(*arguments):
        command = [sys.executable, "-c", AS_IF_LARGE, *arguments]
        return subprocess.run(command, capture_output=True, text=True, check=True)

    def write(root, description):
        ak.write(root / "SKILL.md", f"---\ndescription: {description}\n---\n")
        settle()

    folders = [ak.claude_home / "skills" / "one", ak.project / ".claude" / "skills" / "two"]
    for folder in folders:
        write(folder, "Do nothing.")
    run("skills", "route", "crop")
    assert run().stderr == ""
    for folder, intent in zip(folders, ("crop photos", "bake sourdough"), strict=True):
        write(folder, intent)
        routed = run("skills", "route", intent)
        assert routed.stdout.startswith(folder.name)
        assert routed.stderr == "forked"
