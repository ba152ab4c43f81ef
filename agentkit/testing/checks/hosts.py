"""What every host must do."""

from __future__ import annotations

import os
import re

from agentkit.sdk.hosts import Host


def check_host(host: Host) -> None:
    """Its name can be typed, its paths stay where they belong, and it lets a person speak."""
    name = host.name
    assert isinstance(host, Host), f"{name}: subclass agentkit.sdk.hosts.Host"
    assert re.fullmatch(r"[a-z][a-z0-9-]*", name), f"{name}: use a-z, 0-9 and hyphens"
    assert os.path.isabs(host.user_skills()), f"{name}: user_skills() should be absolute"
    hook = host.hook
    for path in (
        host.project_skills,
        *((hook.user_settings, hook.project_settings) if hook else ()),
    ):
        assert not re.match(r"[/~]|(.*/)?\.\.(/|$)", path), f"{name}: {path} should be relative"
    for pattern in (host.inset_tags, *(pattern for pattern, _ in host.watched_files.values())):
        re.compile(pattern)
    for prompt in ("Write the release notes", "<b>Bold</b> does not render"):
        assert not host.is_machine_turn(prompt), f'{name}: it takes "{prompt}" for a machine\'s'
