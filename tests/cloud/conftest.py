import pytest

from agentkit.testing.loopback import Answer


@pytest.fixture
def skillx(ak, loopback, monkeypatch):
    """A stand-in for SkillX, switched on for both the CLI and the API."""
    for name, value in {"AGENTKIT_SKILLX": "1", "AGENTKIT_SKILLX_HOST": loopback.host}.items():
        ak.env[name] = value
        monkeypatch.setenv(name, value)
    hit = {"slug": "lumi-photo-resize", "name": "photo-resize", "description": "Resize images"}
    loopback.content = "---\nname: photo-resize\ndescription: Resize images\n---\nUse sips.\n"

    def respond(request):
        if request.path == "/api/search":
            return Answer.json({"results": [hit], "count": 1})
        if request.path == "/api/skills/lumi-photo-resize":
            return Answer.json({"skill": {**hit, "content": loopback.content}})
        return Answer.json({"error": "Skill not found"}, 404)

    loopback.respond = respond
    return loopback
