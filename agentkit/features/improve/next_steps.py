"""The commands that we print for the user to run next."""

from agentkit.core.hosts import DEFAULT_HOST
from agentkit.sdk.system import StrPath, command_line


def flags(**options: StrPath | list[str] | bool | None) -> list[str]:
    """The words that repeat these options in a command, less those that are not set."""
    if options.get("runtime") == DEFAULT_HOST:
        del options["runtime"]
    words = []
    for name, value in options.items():
        flag = f"--{name.replace('_', '-')}"
        if value is True:
            words.append(flag)
        elif isinstance(value, list):
            for each in value:
                words += [flag, each]
        elif value:
            words += [flag, str(value)]
    return words


def kit_apply_command(kit: str, runtime: str) -> str:
    return command_line(["ak", "skills", "kit", "apply", kit, *flags(runtime=runtime)])
