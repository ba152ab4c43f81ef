"""From a draft to a changed Skill: compile, gate, evaluate, record, apply and roll back."""

from typing import TYPE_CHECKING

from agentkit.core import exports
from agentkit.sdk.commands import Command

if TYPE_CHECKING:
    from agentkit.features.improve.next_steps import flags
    from agentkit.features.improve.origins import Scope, Where
    from agentkit.features.improve.transaction import commit, exclusive
    from agentkit.features.improve.writes import check_token, plan_token, tree_writes
else:
    __getattr__ = exports(__name__)


def ak_commands() -> list[Command]:
    ours, more = f"{__name__}.commands", f"{__name__}.evolution_commands"
    kit = f"{__name__}.kit_commands"
    return [
        Command("sessions", "Your past sessions with your agents."),
        Command(
            "sessions list",
            "List sessions, Skills and corrections.",
            f"{__name__}.overview:list_all",
        ),
        Command(
            "skills improve", "Turn your sessions into evidence for a change.", f"{ours}:improve"
        ),
        Command("skills draft", "Start a draft of a Skill, to edit in place.", f"{ours}:draft"),
        Command("skills evolution", "Review, apply and roll back candidates."),
        Command("skills evolution list", "List the candidates.", f"{more}:list_all"),
        Command("skills evolution show", "Show a candidate and its diff.", f"{more}:show"),
        Command("skills evolution evaluate", "Evaluate a candidate again.", f"{more}:evaluate"),
        Command("skills evolution apply", "Preview or apply a candidate.", f"{more}:apply"),
        Command("skills evolution rollback", "Undo an applied candidate.", f"{more}:rollback"),
        Command("skills evolution discard", "Delete a candidate.", f"{more}:discard"),
        Command("skills kit", "Your personal kit of changed Skills.", switch="skill_overlays"),
        Command("skills kit status", "Show your personal kits.", f"{kit}:status"),
        Command("skills kit apply", "Install a personal kit for the host.", f"{kit}:apply"),
    ]
