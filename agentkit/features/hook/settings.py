"""Adding the hook to a host's settings, removing it, and telling where it is."""

import json
import os
import re
import shlex
import shutil
import sys
import time
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any

from pydantic import BaseModel, ValidationError, create_model

from agentkit.core.files import (
    agentkit_home,
    cache_dir,
    decode,
    is_within,
    project_folders,
    read_regular,
    require_writable,
    shorten,
    write_atomic,
)
from agentkit.core.hosts import DEFAULT_HOST, find_host
from agentkit.features.hook import jsontext
from agentkit.sdk.errors import AkError, Exit, Notice
from agentkit.sdk.text import without_bom

_LARGEST = 8 * 1024 * 1024
_INVALID = "hook.settings_invalid"

_OURS = re.compile(r"""(?:^|[/\s'";&|(])(?:ak|agentkit)['"]?\s+hook\s+prompt(?![\w-])""")
_PIECE = r"""(?:'[^'\n;&|]*'|"[^"\n;&|`(]*"|\\.|[^\s\\;&|()<>`'"])"""
"""Part of a shell word that runs nothing."""
_LAUNCHER = (
    rf"\w+={_PIECE}*|(?:/usr/bin/)?env|exec|nice|timeout|uvx|(?:uv|uv tool|pipx) run"
    rf"|--(?:from|spec|project|directory) {_PIECE}+|-{_PIECE}+|\d+s?"
)
"""What may stand before our program. Any other word could be a program of the user's."""
_STEP = re.compile(
    # Where a step can start.
    r"""((?:^|\|&|[;&|({]|(?<!\\)\n|(?<![\w-])(?:then|else|do) | -l?c ['"])(?:\s|\\\n)*)"""
    rf"(?:(?:{_LAUNCHER}) +)*(?:\$\([^()]*\)(?=/))?"
    rf"""(?:(?:{_PIECE}*/)?ak|{_PIECE}*(['"])(?:[^'"]*/)?ak\2|{_PIECE}+(?: -P)? -m agentkit)"""
    rf" +hook +prompt(?: +--(?:runtime +)?{_PIECE}+)*"
)
"""Our step of a shell command, such as `X=1 '/opt/my tools/ak' hook prompt`."""
_DOES_NOTHING = re.compile(r"(?:true|:|exit 0|[\s;&|]|\d?> ?(?:/dev/null|&1))*")


class Scope(StrEnum):
    """Whose settings: the user's, for every project, or this repository's, for everyone in it."""

    USER = "user"
    PROJECT = "project"


@dataclass(frozen=True)
class HookStatus:
    """The hook's state in one settings file."""

    scope: Scope
    path: str
    command: str | None
    """What the file tells the host to run; None when it has no such entry."""
    warnings: tuple[Notice, ...] = ()
    changed: bool = False
    backup: str | None = None
    """Where the file's earlier content is kept, if it was changed."""
    plugin: bool = False
    """Whether the file switches on the host's plugin that brings the hook."""


class _Entry(BaseModel):
    command: str = ""
    args: list[str] = []


class _Group(BaseModel):
    hooks: list[_Entry] = []


def install_hook(scope: Scope = Scope.USER, runtime: str = DEFAULT_HOST) -> HookStatus:
    """Add the hook, or replace one whose program has gone. One that works is left as it is."""
    file = _Settings(scope, runtime)
    if not any(line == file.command() or _can_run(line) for _, line in file.ours()):
        file.remove()
        file.add()
    return file.save()


def uninstall_hook(scope: Scope = Scope.USER, runtime: str = DEFAULT_HOST) -> HookStatus:
    """Remove the hook, and nothing else."""
    file = _Settings(scope, runtime)
    file.remove()
    return file.save()


def hook_status(scope: Scope | None = None, runtime: str = DEFAULT_HOST) -> tuple[HookStatus, ...]:
    """The state in one scope, or in each that applies here."""
    here = list(Scope) if project_folders(os.getcwd()) else [Scope.USER]
    return tuple(_Settings(each, runtime).status() for each in ([scope] if scope else here))


class _Settings:
    """One settings file. Its text is edited in memory until it is saved."""

    def __init__(self, scope: Scope, runtime: str) -> None:
        self.scope, self.host = scope, find_host(runtime)
        if not self.host.hook:
            raise AkError("hook.unsupported", f"{self.host.title} has no prompt hook.", Exit.USAGE)
        self.hook = self.host.hook
        if scope == Scope.USER:
            self.path = os.path.join(self.host.home(), self.hook.user_settings)
        else:
            self.path = _in_project(self.hook.project_settings)
        self.name = shorten(self.path)
        data = read_regular(self.path, _LARGEST, follow=True) if os.path.exists(self.path) else b""
        decode(data, self.name, _INVALID)  # refuses what is not UTF-8
        self.saved = self.text = data.decode()

    def parse(self) -> dict[str, Any]:
        """The settings, once the part that we edit is known to have the host's format."""
        field: dict[str, Any] = {self.hook.event: (list[_Group], [])}
        schema = create_model("Settings", hooks=(create_model("Events", **field), None))
        try:
            schema.model_validate(values := json.loads(without_bom(self.text).rstrip() or "{}"))
            return dict(values)
        except json.JSONDecodeError as error:
            cause = f"is not valid JSON (line {error.lineno}: {error.msg})"
        except ValidationError as error:
            place = ".".join(map(str, error.errors()[0]["loc"])) or "the top level"
            cause = f"is not in {self.host.title}'s format (at {place})"
        except (ValueError, RecursionError):
            cause = "holds a number or a nesting that is too large"
        raise AkError(_INVALID, f"{self.name} {cause}.", remedy="Fix it. Nothing was changed.")

    def groups(self) -> list[dict[str, Any]]:
        return list(self.parse().get("hooks", {}).get(self.hook.event, []))

    def ours(self) -> list[tuple[tuple[int, int], str]]:
        """Each entry that runs our hook: its group and place in it, and its command line."""
        return [
            ((number, place), line)
            for number, group in enumerate(self.groups())
            for place, entry in enumerate(_Group(**group).hooks)
            for line in [shlex.join([entry.command, *entry.args]) if entry.args else entry.command]
            if _OURS.search(line)
        ]

    def command(self) -> str:
        runtime = "" if self.host.name == DEFAULT_HOST else f" --runtime {self.host.name}"
        if self.scope == Scope.PROJECT:
            # The file is shared. A teammate may have no `ak`, or another program of that name
            # whose exit status 2 would block every prompt.
            return f"ak hook prompt{runtime} || true"
        script = os.path.join(os.path.dirname(sys.executable), "ak")
        program = [script] if os.path.exists(script) else [sys.executable, "-P", "-m", "agentkit"]
        return f"{shlex.join(program)} hook prompt{runtime}"

    def add(self) -> None:
        entry = {"type": "command", "command": self.command(), "timeout": self.hook.timeout}
        group, event, events = {"hooks": [entry]}, self.hook.event, self.parse().get("hooks")
        if events is None:
            text = self.text if "{" in self.text else "{}\n"
            self.text = jsontext.append(text, [], {event: [group]}, "hooks")
        elif event not in events:
            self.text = jsontext.append(self.text, ["hooks"], [group], event)
        else:
            self.text = jsontext.append(self.text, ["hooks", event], group)

    def remove(self) -> None:
        """Delete our entries. A command that the user has added to loses only our step."""
        for (number, place), line in reversed(self.ours()):
            entries, rest = self.groups()[number]["hooks"], _without_our_step(line)
            route: jsontext.Route = ["hooks", self.hook.event, number, "hooks", place]
            if _DOES_NOTHING.fullmatch(rest):
                self.text = jsontext.remove(self.text, route if entries[1:] else route[:3])
            elif rest != line and entries[place].get("args"):
                self.text = jsontext.replace(self.text, [*route, "args"], shlex.split(rest)[1:])
            elif rest != line:
                self.text = jsontext.replace(self.text, [*route, "command"], rest)

    def save(self) -> HookStatus:
        if self.text == self.saved:
            return self.status()
        require_writable(self.path, "hook.settings_read_only")
        backup, mode = None, 0o600 if self.scope == Scope.USER else 0o644
        if os.path.exists(self.path):
            # Settings can hold credentials, so the copy is private and outside any repository.
            stamp = f"{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(2).hex()}"
            backup = os.path.join(agentkit_home(), "backups", f"settings-{self.scope}-{stamp}.json")
            write_atomic(backup, self.saved.encode())
            mode = os.stat(self.path).st_mode & 0o7777
        write_atomic(os.path.realpath(self.path), self.text.encode(), mode)
        return replace(self.status(), changed=True, backup=backup)

    def status(self) -> HookStatus:
        command, values = next((line for _, line in self.ours()), None), self.parse()
        plugins = values.get("enabledPlugins")
        plugin = isinstance(plugins, dict) and plugins.get(self.hook.plugin) is True
        warnings = self.host.hook_obstacles(self.path, values)
        if (command or plugin) and self.scope == Scope.PROJECT and not self.hook.subfolders:
            message = f"{self.host.title} skips {self.name} when it is started in a subfolder."
            warnings.append(Notice("hook.not_in_subfolders", f"{message} --scope user covers all."))
        if command and self.text != self.saved and self.hook.trust:
            warnings.append(Notice("hook.untrusted", self.hook.trust))
        if command and not _can_run(command):
            fix = "Run `ak hook install` again" if self.scope == Scope.USER else "Put `ak` on PATH"
            message = f"The hook's program in {self.name} was not found. {fix}."
            warnings.append(Notice("hook.program_missing", message))
        if command and _without_our_step(command) == command:
            message = f"The hook is an argument of your own command in {self.name}"
            warnings.append(Notice("hook.wrapped", f"{message}, so only you can remove it."))
        if command and not _can_write(cache_dir()):
            message = f"The hook stays silent while it cannot write {shorten(cache_dir())}."
            warnings.append(Notice("hook.cache_unwritable", f"{message} Set XDG_CACHE_HOME."))
        return HookStatus(
            self.scope, self.path, command, (*dict.fromkeys(warnings),), plugin=plugin
        )


def _in_project(relative: str) -> str:
    folders = project_folders(os.getcwd())
    if not folders:
        message = "This folder is not in a project."
        raise AkError("hook.no_project", message, Exit.USAGE, "Run it in one, or use --scope user.")
    path = os.path.join(folders[-1], relative)
    # A clone must not get us to rewrite a file of its choosing.
    if not is_within(os.path.realpath(path), folders[-1]):
        message = f"{shorten(path)} leads out of the project."
        raise AkError("hook.settings_outside", message, Exit.REFUSED, "Use --scope user.")
    return path


def _without_our_step(line: str) -> str:
    """The command with `true` for our step, so that the others run and end just as they did."""

    def nothing(step: re.Match[str]) -> str:
        piped = step[1].startswith("|") and line[step.start() - 1] != "|"
        return step[1] + ("cat >/dev/null" if piped else "true")

    rest = _STEP.sub(nothing, line)
    return line if rest == line else re.sub(r"^true\s*(?:&&|[;\n])\s*|\s*&&\s*true$", "", rest)


def _can_run(line: str) -> bool:
    if "$(" in line or not _DOES_NOTHING.fullmatch(_without_our_step(line)):
        return True  # the user's own script, which is not ours to judge or replace
    program = next(word for word in shlex.split(line) if not re.match(r"\w+=", word))
    return shutil.which(os.path.expanduser(os.path.expandvars(program))) is not None


def _can_write(folder: str) -> bool:
    while not os.path.exists(folder):
        folder = os.path.dirname(folder)
    return os.path.isdir(folder) and os.access(folder, os.W_OK)
