"""Every command, with where its function lives, so that only the one that runs is imported."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple


class Command(NamedTuple):
    summary: str
    target: str = ""
    """`module:function` under `agentkit.cli`; empty for a group of commands."""
    feature: str = ""
    """The switch that hides it from help and completion when it is off."""


COMMANDS = {
    "": Command("Route requests to Agent Skills, improve them, and test decisions in shadow."),
    "skills": Command("Find, check, improve and install Skills."),
    "skills route": Command("Find the Skill that fits a request.", "route:route"),
    "skills list": Command("List the Skills visible from here.", "catalog:list_skills"),
    "skills show": Command("Show one Skill.", "catalog:show"),
    "skills doctor": Command("Find what keeps Skills from triggering.", "doctor:doctor"),
    "skills improve": Command("Turn your sessions into evidence for a change.", "improve:improve"),
    "skills draft": Command("Start a draft of a Skill, to edit in place.", "draft:draft"),
    "skills evolution": Command("Review, apply and roll back candidates."),
    "skills evolution list": Command("List the candidates.", "evolution:list_candidates"),
    "skills evolution show": Command("Show a candidate and its diff.", "evolution:show"),
    "skills evolution evaluate": Command("Evaluate a candidate again.", "evolution:evaluate"),
    "skills evolution apply": Command("Preview or apply a candidate.", "evolution:apply"),
    "skills evolution rollback": Command("Undo an applied candidate.", "evolution:rollback"),
    "skills kit": Command("Your personal kit of changed Skills.", feature="skill_overlays"),
    "skills kit status": Command("Show your personal kits.", "kit:status"),
    "skills kit apply": Command("Install a personal kit for the host.", "kit:apply"),
    "skills inspect": Command("Review a Skill from an online directory.", "install:inspect"),
    "skills install": Command("Install a kit's Skill or a reviewed one.", "install:install"),
    "hook": Command("Suggest a Skill on every Claude Code prompt."),
    "hook install": Command("Add the hook to Claude Code's settings.", "hook:install"),
    "hook uninstall": Command("Remove the hook from the settings.", "hook:uninstall"),
    "hook status": Command("Show where the hook is installed.", "hook:status"),
    "hook prompt": Command("Answer one prompt. Claude Code runs this.", "hook:prompt"),
    "sessions": Command("Your Claude Code and Codex sessions."),
    "sessions list": Command("List sessions, Skills and corrections.", "sessions:list_sessions"),
    "projects": Command("The projects whose sessions may be read."),
    "projects add": Command("Register a project.", "projects:add"),
    "projects list": Command("List the registered projects.", "projects:list_projects"),
    "projects remove": Command("Forget a project.", "projects:remove"),
    "eval": Command("Measure routing, and compare decisions in shadow."),
    "eval routing": Command("Measure routing on your own cases.", "eval_routing:routing"),
    "eval decision": Command("Compare your rules with a model.", "eval_decision:decision"),
    "eval report": Command("Summarise a batch of comparisons.", "eval_report:report"),
    "redact": Command("Show what redaction removes from a text.", "redact:redact"),
    "config": Command("Preferences and consent."),
    "config status": Command("Show what is allowed here, and why.", "config:status"),
    "config prefs": Command("Read and write preferences."),
    "config prefs set": Command("Set one preference.", "config:set_preference"),
    "config prefs unset": Command("Remove one preference.", "config:unset_preference"),
    "config prefs resolve": Command("Print the preferences in force.", "config:resolve"),
    "config prefs validate": Command("Check the config files.", "config:validate"),
    "features": Command("Feature switches."),
    "features list": Command("List the features and their state.", "features:list_features"),
    "plugins": Command("List, write and check plugins."),
    "plugins list": Command("List the installed plugins.", "plugins:list_installed"),
    "plugins new": Command("Write a small working plugin.", "plugins:new"),
    "plugins check": Command("Run the conformance checks on plugins.", "plugins:check"),
}

Function = Callable[..., None]
EPILOGS: dict[Function, Callable[[], str]] = {}


def epilog(text: Callable[[], str]) -> Callable[[Function], Function]:
    """End a command's `--help` with text that is computed only then, and printed as it is."""

    def register(function: Function) -> Function:
        EPILOGS[function] = text
        return function

    return register
