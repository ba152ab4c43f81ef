"""Everything that a plugin can add to `ak`.

A plugin is a module named by an entry point in its kind's group. As in pytest, a function
with a hook's name implements that hook, so a plugin needs to import neither pluggy nor this
module. Hooks take no arguments and do no I/O: they return declarations, and the core runs them.
Each declaration has a `name` that is unique within its kind.

A plugin may set `AK_API_VERSION`. A core with another `API_VERSION` then refuses to load it.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

import pluggy

if TYPE_CHECKING:
    from agentkit.sdk.commands import Command
    from agentkit.sdk.decision import AnyConsumer, Provider
    from agentkit.sdk.directory import SkillDirectory
    from agentkit.sdk.evidence import Scanner, TranscriptReader
    from agentkit.sdk.hosts import Host
    from agentkit.sdk.redaction import RedactionRule
    from agentkit.sdk.routing import Expander, Scorer

API_VERSION = 1

hookspec = pluggy.HookspecMarker("agentkit")
hookimpl = pluggy.HookimplMarker("agentkit")
"""Optional: for a function with another name (`specname=`). Wrappers are refused."""


@hookspec
def ak_providers() -> Iterable[Provider]:
    """Decision models. Group `agentkit.providers`.

    Called by `ak eval decision` and `ak config`. A provider encodes a request and decodes a
    reply; the core checks consent, redacts and sends.
    """


@hookspec
def ak_consumers() -> Iterable[AnyConsumer]:
    """Decisions to compare in shadow. Group `agentkit.consumers`.

    Called by `ak eval decision` and `ak config`. A consumer has a state model and asks
    questions about a state. It stays off until the user allows it by name.
    """


@hookspec
def ak_redaction_rules() -> Iterable[RedactionRule]:
    """What must not be sent or shown. Group `agentkit.redactors`.

    Called before any text is redacted. If one redactor is broken, everything that depends
    on redaction stops.
    """


@hookspec
def ak_evidence_scanners() -> Iterable[Scanner]:
    """What counts as evidence in a session. Group `agentkit.scanners`.

    Called by `ak skills improve` and `ak sessions list`. A scanner points at events; only the
    core cuts excerpts.
    """


@hookspec
def ak_routing_scorers() -> Iterable[Scorer | Expander]:
    """How well a Skill fits an intent. Group `agentkit.routers`.

    Called on every route, and so on every prompt. Expanders widen the intent, then the
    scorers' results combine by weight.
    """


@hookspec
def ak_transcript_readers() -> Iterable[TranscriptReader]:
    """A host's transcript format. Group `agentkit.readers`.

    Called by `ak skills improve` and `ak sessions list`. A reader finds a project's sessions
    and turns one into typed events.
    """


@hookspec
def ak_skill_directories() -> Iterable[SkillDirectory]:
    """Online directories of Skills. Group `agentkit.directories`.

    Called only once the user has switched cloud discovery on. A directory encodes and
    decodes; the core sends.
    """


@hookspec
def ak_commands() -> Iterable[Command]:
    """Commands of `ak`, the built-in ones included. Group `agentkit.commands`.

    Called once after an install or an edit of the plugin's module; the answer is then
    remembered. A command's own module is imported only when it runs.
    """


@hookspec
def ak_hosts() -> Iterable[Host]:
    """Programs that load Skills, the built-in ones included. Group `agentkit.hosts`.

    Called by every command that takes a Skill, and so on every prompt. A host says where its
    Skills lie and what it makes of them; the core reads the files.
    """
