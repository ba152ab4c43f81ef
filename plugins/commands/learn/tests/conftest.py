"""A Skill with a history, and a model that answers through files."""

import json
import re
from datetime import UTC, datetime, timedelta

import pytest

from agentkit.testing.transcripts import Transcript

BODY = "1. Run `npm run lint`.\n2. Run `npm test`.\n3. Report each failure.\n"


class Shop:
    """A project whose Skill `checks` says npm, though the project has only pnpm."""

    def __init__(self, ak):
        self.ak, self.days = ak, 0
        folder = ak.skill("checks", "Run the checks.", BODY, root=ak.project / ".claude/skills")
        self.file = folder / "SKILL.md"

    def session(self, project=None, start=None):
        self.days += 1
        start = start or datetime(2026, 3, 1, tzinfo=UTC) + timedelta(days=self.days)
        return Transcript(project or self.ak.project, start=start)

    def use(self, said="no, use pnpm instead of npm", skill="checks", **where):
        session = self.session(**where).prompt("get the branch ready").skill(skill)
        session.bash("npm test", "sh: npm: command not found", failed=True).reply("It failed.")
        return session.prompt(said).bash("pnpm test", "ok").reply().save(self.ak.claude_home)

    def learn(self, *arguments, **options):
        return self.ak("skills", "learn", *arguments, **options)

    def request(self, *flags, skill="checks"):
        run = self.learn(skill, "--request", self.ak.folder / "request.md", "--json", *flags)
        assert run.exit_code == 0, run.stderr
        return run.data

    def lesson(self, request, find="`npm test`", replace="`pnpm test`", **changes):
        cites = [{"episode": each["id"], "line": each["from"]} for each in request["episodes"]]
        return {
            "kind": "corrected",
            "confidence": "sure",
            "lesson": f"Write {replace} and not {find}.",
            "cites": cites,
            "edit": {"file": "SKILL.md", "find": find, "replace": replace},
        } | changes

    def answer(self, *lessons, skill="checks"):
        text = json.dumps({"lessons": lessons})
        run = self.learn(skill, "--answer", "-", "--json", input=text)
        assert run.exit_code == 0, run.stderr
        return run.data

    def teach(self, **changes):
        """One more use, and a lesson from it. Returns the lesson's id."""
        self.use()
        return self.answer(self.lesson(self.request(), **changes))["lessons"][0]["id"]

    @property
    def tomorrow(self):
        return datetime.now(UTC) + timedelta(days=1)

    def ask_for(self, words, command=None, **where):
        """A session in which no Skill is used."""
        session = self.session(**where).prompt(words)
        (session.bash(command) if command else session).reply().save(self.ak.claude_home)

    def new_request(self, *flags):
        run = self.learn("--new", "--request", self.ak.folder / "request.md", "--json", *flags)
        assert run.exit_code == 0, run.stderr
        return run.data["prompt"]

    def proposals(self, *flags, **changes):
        """An answer with one proposal, for the first group."""
        proposal = {
            "kind": "new",
            "name": "draft-notes",
            "confidence": "sure",
            "reason": "You ask for them at each release.",
            "evidence": re.findall(r"## Group (\w+)", self.new_request(*flags))[:1],
            "description": "Write the release notes: use for each new version.",
            "body": "1. Read `git log`.",
            "automatic": False,
        }
        return {"proposals": [proposal | changes]}

    def answer_new(self, *flags, **changes):
        text = json.dumps(self.proposals(*flags, **changes))
        run = self.learn("--new", "--answer", "-", "--json", *flags, input=text)
        assert run.exit_code == 0, run.stderr
        return run.data

    def propose(self, *flags, **changes):
        """Three sessions with one request, and a proposal from them."""
        for version in ("spring", "summer", "winter"):
            self.ask_for(f"write the release notes for {version}", "git log")
        return self.answer_new(*flags, **changes)

    def apply(self, candidate):
        words = ("skills", "evolution", "apply", candidate, "--json")
        token = self.ak(*words).data["approval"]["planToken"]
        assert self.ak(*words, "--yes", "--plan", token).exit_code == 0


@pytest.fixture
def shop(ak):
    return Shop(ak)
