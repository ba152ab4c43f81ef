"""What a command plugin declares.

A command is a typer function. It prints through `agentkit.sdk.output.out`, which obeys the shared
flags, and fails by raising `agentkit.sdk.errors.AkError`.
"""

from typing import NamedTuple


class Command(NamedTuple):
    """One command, or a group of them. It holds only text, so `ak --help` imports no plugin."""

    name: str
    """The words after `ak`, such as `skills doctor`. A group need not be declared."""
    help: str
    """One line for the list of commands."""
    function: str = ""
    """`module:function`, imported only when the command runs. Empty for a group."""
    switch: str = ""
    """The feature switch that hides it from help and completion when it is off."""
    epilog: str = ""
    """`module:function` that returns text for the end of its `--help`."""
    shortcut: str = ""
    """`module:function` to try before typer is imported, for a command that must start at once.

    It gets the arguments after the name, and returns an exit status, or None to leave them to
    `function`.
    """
    replaces: tuple[str, ...] = ()
    """Commands that do not exist, but that users may try. Their error points to this one."""
