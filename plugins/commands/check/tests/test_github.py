"""The check as GitHub runs and reads it."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from agentkit import AkError
from agentkit_command_check.check import check_skills

NOTES = "Write release notes from merged pull requests."
ACTION = Path(__file__).parents[4] / "action.yml"


@pytest.fixture
def clone(ak, empty_repo):
    """Makes a clone of a branch that adds a dead link, while main has since changed a Skill."""
    repo = empty_repo
    repo.skill("notes", NOTES)
    repo.skill("sql", "Speed up slow queries.", head="allowed-tools: Bash\n")
    repo.commit()
    repo.git("checkout", "-qb", "topic")
    repo.skill("notes", NOTES, "[a](a.md)")
    repo.commit()
    repo.git("checkout", "-q", "main")
    repo.skill("sql", "Speed up slow queries.")
    repo.commit()

    def make(*options):
        top = ak.folder / "clone"
        repo.git("clone", "-qb", "topic", *options, repo.top.as_uri(), top)
        return top

    return make


def test_a_shallow_clone_is_told_to_fetch_more(clone):
    with pytest.raises(AkError, match="unshallow"):
        check_skills(clone("--depth=1", "--no-single-branch"), base="origin/main")


@pytest.mark.parametrize("options", [(), ("--depth=1",)])
def test_the_action_takes_a_branchs_name_and_makes_the_folder_of_its_report(ak, clone, options):
    top = clone(*options)
    (ak.folder / "ak").symlink_to(sys.prefix)
    script = yaml.safe_load(ACTION.read_text())["runs"]["steps"][-1]["run"]
    inputs = {"SKILLS": ".", "BASE": "main", "SARIF": "out/o.sarif", "GITHUB_SHA": "topic"}
    environment = {**ak.env, **inputs, "PATH": os.environ["PATH"], "RUNNER_TEMP": str(ak.folder)}
    done = subprocess.run(["bash", "-ec", script], cwd=top, env=environment, capture_output=True)
    assert (done.returncode, done.stdout.count(b"::error")) == (1, 1)
    (run,) = json.loads((top / "out/o.sarif").read_text())["runs"]
    assert [each["ruleId"] for each in run["results"]] == ["reference_missing"]


def test_sarif_has_what_code_scanning_requires_at_the_file_behind_a_link(ak, empty_repo):
    empty_repo.write({"docs/a.md": "---\nname: a\ndescription: A.\n---\nSee [é](b.md)\n"})
    (empty_repo.top / "skills/a").mkdir(parents=True)
    (empty_repo.top / "skills/a/SKILL.md").symlink_to("../../docs/a.md")

    def report():
        (run,) = json.loads(ak("skills", "check", "--format", "sarif").stdout)["runs"]
        return run["tool"]["driver"]["rules"][0], run["results"][0]

    rule, result = report()
    assert all(rule[key]["text"] for key in ("shortDescription", "fullDescription", "help"))
    place = result["locations"][0]["physicalLocation"]
    assert place["artifactLocation"]["uri"] == "docs/a.md"
    assert place["region"] == {"startLine": 5, "startColumn": 1, "endLine": 5, "endColumn": 14}
    assert result["partialFingerprints"]["primaryLocationLineHash"]
    empty_repo.write({"docs/a.md": "---\nname: a\ndescription: A.\n---\n\n\nSee [é](b.md)\n"})
    assert report()[1]["partialFingerprints"] == result["partialFingerprints"]
