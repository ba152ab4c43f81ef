"""The report as one HTML page, which loads nothing and runs only its own sorting script."""

from __future__ import annotations

import base64
import hashlib
from importlib.resources import files
from pathlib import Path

import jinja2

from agentkit.sdk.errors import AkError
from agentkit.sdk.files import write_whole
from agentkit.sdk.text import neutralise
from agentkit_command_usage import wording
from agentkit_command_usage.model import Usage


def render_page(usage: Usage) -> str:
    script, template = (
        (files(__package__) / name).read_text("utf-8") for name in ("sort.js", "page.html")
    )
    environment = jinja2.Environment(
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
        # Invisible characters could reorder a name; the script and our own markup have none.
        finalize=lambda value: neutralise(value) if type(value) is str else value,
    )
    return environment.from_string(template).render(
        usage=usage,
        named=wording.labelled(usage),
        wording=wording,
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def write_page(usage: Usage, path: Path) -> None:
    """A new file is private, since it names the user's projects and Skills."""
    if not path.parent.is_dir():
        raise AkError("usage.write_failed", f"Cannot write {path}: its folder does not exist.")
    try:
        write_whole(path, render_page(usage).encode(errors="replace"), 0o600)
    except OSError as error:
        raise AkError("usage.write_failed", f"Cannot write {path}: {error.strerror}.") from None
