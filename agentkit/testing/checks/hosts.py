"""What every host must do."""

import os
import re
import tempfile
from pathlib import Path

from agentkit.core.catalog.catalog import read_catalog
from agentkit.core.catalog.walk import find_skills
from agentkit.core.hosts import find_places
from agentkit.sdk.hosts import Host

_REVIEWS = {"capability_changed", "exposure_changed"}


def check_host(host: Host) -> None:
    """It finds a Skill where it installs one, and lets a person speak. It must be installed."""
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
    assert set(host.watched_fields) | set(host.watched_files) <= _REVIEWS, (
        f"{name}: watch under {' or '.join(sorted(_REVIEWS))}"
    )
    for as_host in (False, True):
        assert _finds_installed_skill(host, as_host), (
            f"{name}: a Skill in a project's {host.project_skills} should be found"
        )
    for prompt in ("Write the release notes", "<b>Bold</b> does not render"):
        assert not host.is_machine_turn(prompt), f'{name}: it takes "{prompt}" for a machine\'s'


def _finds_installed_skill(host: Host, as_host: bool) -> bool:
    with tempfile.TemporaryDirectory() as project:
        file = Path(project, host.project_skills, "conformance", "SKILL.md").resolve()
        file.parent.mkdir(parents=True)
        file.write_bytes(b"---\nname: conformance\ndescription: Check a host.\n---\n")
        found, walk = find_skills(find_places(project, host.name, as_host=as_host))
        # The user's own Skills may be thousands, and need not be read.
        catalog = read_catalog([skill for skill in found if skill.path == str(file)], walk)
    return any(skill.installed for skill in catalog.skills)
