"""Online Skill directories: opt-in discovery, inspection and installation."""

from typing import TYPE_CHECKING

from agentkit.core import exports
from agentkit.sdk.commands import Command

if TYPE_CHECKING:
    from agentkit.features.directory.discovery import describe_discovery, discover
else:
    __getattr__ = exports(__name__)


def ak_commands() -> list[Command]:
    at = f"{__name__}.commands"
    return [
        Command("skills inspect", "Review a Skill from an online directory.", f"{at}:inspect"),
        Command("skills install", "Install a kit's Skill or a reviewed one.", f"{at}:install"),
    ]
