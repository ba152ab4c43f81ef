"""Adding the hook to a host's settings, removing it, and telling where it is."""

import json
import os
import shlex
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any

from pydantic import BaseModel, ValidationError, create_model

from agentkit.core.files import cache_dir, project_folders, shorten
from agentkit.core.hosts import DEFAULT_HOST, find_host
from agentkit.core.settings.file import SettingsFile
from agentkit.features.hook import shell
from agentkit.sdk.errors import AkError, Exit, Notice
from agentkit.sdk.settings import END, KeyPath, without_comments
from agentkit.sdk.text import without_bom


class HookScope(StrEnum):
    """Whose settings: the user's, for every project, or this repository's, for everyone in it."""

    USER = "user"
    PROJECT = "project"


@dataclass(frozen=True)
class HookStatus:
    """The hook's state in one settings file."""

    scope: HookScope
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

    @property
    def line(self) -> str:
        return shlex.join([self.command, *self.args]) if self.args else self.command


class _Group(BaseModel):
    hooks: list[_Entry] = []


def install_hook(scope: HookScope = HookScope.USER, runtime: str = DEFAULT_HOST) -> HookStatus:
    """Add the hook, or replace one whose program has gone. One that works is left as it is."""
    file = _Settings(scope, runtime)
    if not any(line == file.command() or shell.can_run(line) for _, line in file.ours()):
        file.remove()
        file.add()
    return file.save()


def uninstall_hook(scope: HookScope = HookScope.USER, runtime: str = DEFAULT_HOST) -> HookStatus:
    """Remove the hook, and nothing else."""
    file = _Settings(scope, runtime)
    file.remove()
    return file.save()


def hook_status(
    scope: HookScope | None = None, runtime: str = DEFAULT_HOST
) -> tuple[HookStatus, ...]:
    """The state in one scope, or in each that applies here."""
    here = list(HookScope) if project_folders(os.getcwd()) else [HookScope.USER]
    return tuple(_Settings(each, runtime).status() for each in ([scope] if scope else here))


class _Settings:
    """One settings file. Its text is edited in memory until it is saved."""

    def __init__(self, scope: HookScope, runtime: str) -> None:
        self.scope, self.host = scope, find_host(runtime)
        if not self.host.hook:
            raise AkError("hook.unsupported", f"{self.host.title} has no prompt hook.", Exit.USAGE)
        self.hook = self.host.hook
        if scope == HookScope.USER:
            self.file = SettingsFile(
                os.path.join(self.host.home(), self.hook.user_settings), "hook"
            )
        elif folders := project_folders(os.getcwd()):
            path = os.path.normpath(os.path.join(folders[-1], self.hook.project_settings))
            self.file = SettingsFile(path, "hook", folders[-1])
        else:
            remedy = "Run it in one, or use --scope user."
            raise AkError("hook.no_project", "This folder is not in a project.", Exit.USAGE, remedy)
        self.path, self.name = self.file.path, self.file.name

    def parse(self) -> dict[str, Any]:
        """The settings, once the part that we edit is known to have the host's format."""
        field: dict[str, Any] = {self.hook.event: (list[_Group], [])}
        schema = create_model("Settings", hooks=(create_model("Events", **field), None))
        text = without_bom(self.file.text).rstrip() or "{}"
        try:
            values = json.loads(without_comments(text) if self.hook.comments else text)
            schema.model_validate(values)
            return dict(values)
        except json.JSONDecodeError as error:
            cause = f"is not valid JSON (line {error.lineno}: {error.msg})"
        except ValidationError as error:
            place = ".".join(map(str, error.errors()[0]["loc"])) or "the top level"
            cause = f"is not in {self.host.title}'s format (at {place})"
        except (ValueError, RecursionError):
            cause = "holds a number or a nesting that is too large"
        raise self.file.invalid(cause)

    def groups(self) -> list[dict[str, Any]]:
        return list(self.parse().get("hooks", {}).get(self.hook.event, []))

    def ours(self) -> list[tuple[tuple[int, int], str]]:
        """Each entry that runs our hook: its group and place in it, and its command line."""
        return [
            ((number, place), entry.line)
            for number, group in enumerate(self.groups())
            for place, entry in enumerate(_Group(**group).hooks)
            if shell.runs_our_hook(entry.line)
        ]

    def command(self) -> str:
        runtime = "" if self.host.name == DEFAULT_HOST else f" --runtime {self.host.name}"
        if self.scope == HookScope.PROJECT:
            # The file is shared. A teammate may have no `ak`, or another program of that name
            # whose exit status 2 would block every prompt. Windows PowerShell has no `|| true`.
            return f"ak hook prompt{runtime}; exit 0"
        return f"{shell.own_program()} hook prompt{runtime}"

    def add(self) -> None:
        entry = {"type": "command", "command": self.command(), "timeout": self.hook.timeout}
        self.file.change(["hooks", self.hook.event, END], {"hooks": [entry]})

    def remove(self) -> None:
        """Delete our entries. A command that the user has added to loses only our step."""
        for (number, place), line in reversed(self.ours()):
            entries, rest = self.groups()[number]["hooks"], shell.without_our_step(line)
            keys: KeyPath = ["hooks", self.hook.event, number, "hooks", place]
            if shell.does_nothing(rest):
                self.file.change(keys if entries[1:] else keys[:3], None)
            elif rest != line and entries[place].get("args"):
                self.file.change([*keys, "args"], shlex.split(rest)[1:])
            elif rest != line:
                self.file.change([*keys, "command"], rest)

    def save(self) -> HookStatus:
        self.file.save()
        return replace(self.status(), changed=self.file.changed, backup=self.file.backup)

    def status(self) -> HookStatus:
        command, values = next((line for _, line in self.ours()), None), self.parse()
        plugins = values.get("enabledPlugins")
        plugin = isinstance(plugins, dict) and plugins.get(self.hook.plugin) is True
        warnings = self.host.hook_obstacles(self.path, values)
        if (command or plugin) and self.scope == HookScope.PROJECT and not self.hook.subfolders:
            message = f"{self.host.title} skips {self.name} when it is started in a subfolder."
            warnings.append(Notice("hook.not_in_subfolders", f"{message} --scope user covers all."))
        if command and self.file.changed and self.hook.trust:
            warnings.append(Notice("hook.untrusted", self.hook.trust))
        if command and not shell.can_run(command):
            fix = (
                "Run `ak hook install` again"
                if self.scope == HookScope.USER
                else "Put `ak` on PATH"
            )
            message = f"The hook's program in {self.name} was not found. {fix}."
            warnings.append(Notice("hook.program_missing", message))
        if command and shell.without_our_step(command) == command:
            message = f"The hook is an argument of your own command in {self.name}"
            warnings.append(Notice("hook.wrapped", f"{message}, so only you can remove it."))
        if command and not _can_write(cache_dir()):
            message = f"The hook stays silent while it cannot write {shorten(cache_dir())}."
            warnings.append(Notice("hook.cache_unwritable", f"{message} Set XDG_CACHE_HOME."))
        return HookStatus(
            self.scope, self.path, command, (*dict.fromkeys(warnings),), plugin=plugin
        )


def _can_write(folder: str) -> bool:
    while not os.path.exists(folder):
        folder = os.path.dirname(folder)
    return os.path.isdir(folder) and os.access(folder, os.W_OK)
