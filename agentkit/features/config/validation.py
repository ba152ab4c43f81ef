"""Finding every mistake in the config files."""

import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from agentkit.core.config.document import ConfigDocument, ConfigUnreadableError, Mistake
from agentkit.core.config.schema import SECTIONS, Decisions, Features
from agentkit.core.config.sources import Source, project_source, project_sources, user_source
from agentkit.core.files import absolute, shorten
from agentkit.features.config.preferences import misfits
from agentkit.sdk.errors import AkError
from agentkit.sdk.system import StrPath


@dataclass(frozen=True)
class Checked:
    """One file's findings, in the order of their lines."""

    path: Path
    findings: tuple[Mistake, ...]

    @property
    def valid(self) -> bool:
        return all(finding.severity != "error" for finding in self.findings)


def validate_config(file: StrPath | None = None, cwd: StrPath | None = None) -> list[Checked]:
    """Check one file, or all that apply in `cwd`."""
    if file is None:
        applying = [user_source(), *project_sources(cwd)]
        return [_check(each) for each in applying if os.path.lexists(each.path)]
    path = absolute(file)
    if not os.path.exists(path):
        raise AkError("config.not_found", f"There is no file {shorten(path)}.")
    project = project_source(Path(path).parent.parent)
    in_project = Path(path).match(".agentkit/config.yaml") and not project.is_the_users
    return [_check(project if in_project else Source("user", path))]


def _check(source: Source) -> Checked:
    try:
        document = ConfigDocument.read(source)
    except ConfigUnreadableError as error:
        return Checked(Path(source.path), (error.finding,))
    except AkError as error:
        return Checked(Path(source.path), (Mistake("error", 1, "", str(error).rstrip(".")),))
    findings = [finding for model in SECTIONS.values() for finding in document.findings(model)]
    with suppress(AkError):  # an invalid section has its findings already
        section = document.section(Decisions)
        found = misfits(section.provider, section.model, section.endpoint, section.consumers or ())
        findings += [document.finding(key, problem, "warning") for key, problem in found]
    if isinstance(switches := document.get((Features.name,)), Mapping):
        for name in switches.keys() - Features.model_fields.keys():
            key = (Features.name, str(name))
            findings.append(document.finding(key, "ignored, as there is no such switch", "warning"))
    return Checked(Path(source.path), tuple(sorted(findings, key=lambda each: each.line)))
