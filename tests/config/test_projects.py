"""Registered projects, and which project a command means."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from agentkit import AkError, add_project, list_projects
from agentkit.core.config.projects import Project, find_project


def folder(path):
    path.mkdir(parents=True)
    return path


def failure(function, *arguments, **options):
    with pytest.raises(AkError) as caught:
        function(*arguments, **options)
    return caught.value.code, caught.value.exit_code


def test_adding_listing_and_removing(ak):
    shop = folder(ak.folder / "cửa hàng")
    (ak.project / "link").symlink_to(shop)
    added = ak("projects", "add", "link/", "--json").data["project"]
    assert (added["name"], added["dir"]) == ("cửa hàng", str(shop))
    stored = json.loads((ak.agentkit_home / "projects.json").read_bytes())
    assert stored == {"version": 1, "projects": [added]}
    shop.rmdir()
    assert f"{shop} (missing)" in ak("projects", "list").stdout
    assert ak("projects", "remove", "cửa hàng").exit_code == 0
    assert list_projects() == []


def test_with_none_registered_it_is_the_repository_else_the_folder(ak):
    assert find_project(cwd=folder(ak.project / "a/b")) == Project("project", ak.project, False)
    (ak.home / ".git").mkdir()
    loose = folder(ak.home / "notes/2026")
    assert find_project(cwd=loose).dir == loose


def test_the_innermost_registered_project_wins_unless_one_is_named(ak):
    inner = folder(ak.project / "app")
    add_project(ak.project), add_project(inner)
    assert find_project(cwd=folder(inner / "src")) == Project("app", inner, True)
    assert find_project(cwd=folder(ak.project / "app-old")).dir == ak.project
    assert find_project("app", cwd=ak.home).dir == inner
    assert failure(find_project, "nothing") == ("project.not_found", 5)


def test_the_home_directory_and_above_are_no_project(ak):
    for place in (ak.home, ak.folder):
        assert failure(find_project, cwd=place) == ("project.out_of_scope", 7)
        assert failure(add_project, place) == ("project.out_of_scope", 7)
    assert failure(add_project, "absent") == ("project.not_found", 5)
    assert ak.files() == {}


def test_a_name_stands_for_one_folder(ak):
    first, second = folder(ak.folder / "a/api"), folder(ak.folder / "b/api")
    assert add_project(first).registered_at == add_project(first).registered_at
    assert failure(add_project, second) == ("project.name_taken", 6)
    add_project(second, "b-api"), add_project(second)
    assert [entry.name for entry in list_projects()] == ["api", "b-api"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [('{"version": 2, "projects": {}}', "newer release"), ("{", "JSON"), ("[]", "object")],
)
def test_a_registry_that_cannot_be_read_is_not_overwritten(ak, text, cause):
    file = ak.write(ak.agentkit_home / "projects.json", text)
    with pytest.raises(AkError, match=cause):
        add_project(ak.project)
    assert file.read_text() == text


def test_racing_writers_lose_no_project(ak):
    folders = [folder(ak.folder / f"p{number}") for number in range(8)]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(add_project, folders))
    assert len(list_projects()) == 8
