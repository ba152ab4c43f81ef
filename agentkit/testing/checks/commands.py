"""What every command must do."""

import re

from agentkit.core import resolve
from agentkit.core.cli.app import build
from agentkit.core.plugins import COMMANDS, Loaded, PluginError
from agentkit.sdk.commands import Command


def check_command(command: Command) -> None:
    """Its name can be typed, its functions import, and it leaves the shared flags alone."""
    name = command.name
    assert re.fullmatch(r"[a-z][a-z0-9-]*( [a-z][a-z0-9-]*)*", name), f"{name}: use plain words"
    assert len(command.help.splitlines()) == 1, f"{name}: its help should be one line"
    for target in filter(None, (command.function, command.epilog, command.shortcut)):
        assert callable(resolve(target)), f"{name}: {target} should be `module:function`"
    try:
        built = build(Loaded(COMMANDS, (), {name: command}), name)
    except PluginError as error:
        raise error.fault from None
    flags = [flag for parameter in built.params for flag in parameter.opts]
    twice = sorted({flag for flag in flags if flags.count(flag) > 1})
    assert not twice, f"{name}: every command already has {', '.join(twice)}; read it from `out`"
