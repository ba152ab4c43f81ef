"""The report as one HTML page, which loads nothing and runs only its own script."""

import base64
import hashlib
from importlib.resources import files
from pathlib import Path

import jinja2

from agentkit.sdk.errors import AkError
from agentkit.sdk.files import write_whole
from agentkit.sdk.text import neutralise, plural
from agentkit_command_usage import wording
from agentkit_command_usage.model import Usage


def render_page(usage: Usage) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(_template),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
        # Invisible characters could reorder a name; the script and our own markup have none.
        finalize=lambda value: neutralise(value) if type(value) is str else value,
    )
    projects = wording.project_names(usage)
    environment.globals.update(usage=usage, wording=wording, plural=plural, projects=projects)
    environment.filters["name_of_project"] = projects.get
    environment.filters["grouped"] = "{:,}".format
    environment.filters["percent_of"] = lambda part, whole: f"{100 * part / (whole or 1):.2f}%"
    script, style = _template("page.js"), _template("page.css")
    return environment.get_template("page.html").render(
        named=wording.labelled(usage),
        script=script,
        style=style,
        script_hash=_policy_hash(script),
        style_hash=_policy_hash(style),
    )


def write_page(usage: Usage, path: Path) -> None:
    """Whole or not at all. A new file is private, since it names the user's projects and Skills."""
    if not path.parent.is_dir():
        raise AkError("usage.write_failed", f"Cannot write {path}: its folder does not exist.")
    try:
        write_whole(path, render_page(usage).encode(errors="replace"), 0o600)
    except OSError as error:
        raise AkError("usage.write_failed", f"Cannot write {path}: {error.strerror}.") from None


def _template(name: str) -> str:
    return (files(__package__) / "templates" / name).read_text("utf-8")


def _policy_hash(text: str) -> str:
    """How a Content-Security-Policy names the one script or style that may run."""
    return f"sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}"
