"""A real git repository, to check."""

import shutil
import subprocess

import pytest

from agentkit_command_check.check import check_skills


class Repository:
    def __init__(self, ak):
        self.ak, self.top = ak, ak.project
        shutil.rmtree(self.top / ".git")
        self.git("init", "-qb", "main")

    def git(self, *arguments):
        who = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
        subprocess.run(["git", *who, *arguments], cwd=self.top, check=True, capture_output=True)

    def write(self, files):
        for path, content in files.items():
            (self.top / path).unlink() if content is None else self.ak.write(path, content)

    def commit(self, files=()):
        self.write(dict(files))
        self.git("add", "-A")
        self.git("commit", "-qm", "Change")

    def skill(self, name, description, body="Go.", head=""):
        text = f"---\nname: {name}\ndescription: {description}\n{head}---\n{body}\n"
        self.write({f"skills/{name}/SKILL.md": text})

    def found(self, **options):
        report = check_skills(self.top, **options)
        return [(f.code, f.path, f.line) for f in report.findings if f.severity != "note"]

    def failures(self, base="main", **options):
        return [f for f in check_skills(self.top, base=base, **options).findings if f.fails]

    def failing(self, **options):
        return [each.code for each in self.failures(**options)]


@pytest.fixture
def empty_repo(ak):
    return Repository(ak)
