"""What every Skill directory must do."""

from urllib.parse import unquote_plus

from agentkit.features.directory.client import is_anonymous
from agentkit.sdk.directory import SkillDirectory
from agentkit.sdk.http import Reply


def check_skill_directory(directory: SkillDirectory) -> None:
    """Check that requests are anonymous and whole, and that nonsense is not decoded."""
    name = directory.name
    for wanted, request in (
        ("resize photos", directory.encode_search("resize photos", 5)),
        ("photo-resize", directory.encode_entry("photo-resize")),
    ):
        assert request.url.startswith("https://"), f"{name}: requests must use HTTPS"
        assert is_anonymous(request), (
            f"{name}: a request may set only Accept and Content-Type, and no user in its URL"
        )
        sent = f"{unquote_plus(request.url)} {request.json}"
        assert wanted in sent, f"{name}: the request for {wanted!r} does not hold it"
    for decode in (directory.decode_search, directory.decode_entry):
        for body in (b"", b"<html>Sign in</html>", b"\xff", b"42"):
            try:
                decode(Reply(200, body))
            except Exception:
                continue
            raise AssertionError(f"{name}: {decode.__name__} must raise on the reply {body!r}")
