"""Adding the hook to Claude Code's settings, removing it, and telling where it is."""

from __future__ import annotations

import codecs
import json
import os
import re
import shlex
import shutil
import stat
import sys
import time
from dataclasses import dataclass, replace
from enum import StrEnum

from pydantic import BaseModel, Field, ValidationError

from agentkit.core.files import decode, read_regular, write_atomic
from agentkit.core.locations import (
    agentkit_home,
    cache_dir,
    claude_home,
    is_within,
    project_folders,
    shorten,
)
from agentkit.features.hook import jsontext
from agentkit.sdk.errors import AkError, Exit, Notice

_EVENT = ("hooks", "UserPromptSubmit")
_TIMEOUT_SECONDS = 5
_LARGEST = 8 * 1024 * 1024
_OURS = re.compile(r"""(?:^|[/\s'"])(?:ak|agentkit)['"]?\s+hook\s+prompt\b""")
_INVALID = "hook.settings_invalid"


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
    """What the host runs; None when the hook is not installed there."""
    warnings: tuple[Notice, ...] = ()
    changed: bool = False
    backup: str | None = None
    """Where the file's earlier content is kept, if it was changed."""


class _Hook(BaseModel):
    command: str = ""
    args: list[str] = []

    @property
    def line(self) -> str:
        return shlex.join([self.command, *self.args]) if self.args else self.command


class _Group(BaseModel):
    hooks: list[_Hook] = []


class _Events(BaseModel):
    groups: list[_Group] = Field([], alias=_EVENT[1])


class _Settings(BaseModel):
    hooks: _Events = _Events.model_validate({})
    disabled: object = Field(False, alias="disableAllHooks")

    def ours(self) -> list[tuple[jsontext.Route, str]]:
        """Each hook of ours: what to remove (its whole group, if alone there), and its command."""
        return [
            ((*_EVENT, number, *(("hooks", position) if group.hooks[1:] else ())), hook.line)
            for number, group in enumerate(self.hooks.groups)
            for position, hook in enumerate(group.hooks)
            if _OURS.search(hook.line)
        ]


def install_hook(scope: Scope = Scope.USER) -> HookStatus:
    """Add the hook, or replace one whose program has gone. One that works is left as it is."""
    path = _path(scope)
    before = _read(path)
    lines = [line for _, line in _parse(before, path).ours()]
    if _command(scope) in lines or any(map(_can_run, lines)):
        return _status(scope, path, before)
    return _save(scope, path, before, _with_hook(_without_hook(before, path), path, scope))


def uninstall_hook(scope: Scope = Scope.USER) -> HookStatus:
    """Remove the hook, and nothing else."""
    path = _path(scope)
    before = _read(path)
    return _save(scope, path, before, _without_hook(before, path))


def hook_status(scope: Scope | None = None) -> tuple[HookStatus, ...]:
    """The state in one scope, or in each that applies here."""
    here = [Scope.USER, Scope.PROJECT] if project_folders(os.getcwd()) else [Scope.USER]
    paths = {each: _path(each) for each in ([scope] if scope else here)}
    return tuple(_status(each, path, _read(path)) for each, path in paths.items())


def _path(scope: Scope) -> str:
    if scope == Scope.USER:
        return os.path.join(claude_home(), "settings.json")
    folders = project_folders(os.getcwd())
    if not folders:
        message = "This folder is not in a project."
        raise AkError("hook.no_project", message, Exit.USAGE, "Run it in one, or use --scope user.")
    path = os.path.join(folders[-1], ".claude", "settings.json")
    # A clone must not get us to rewrite a file of its choosing.
    if not is_within(os.path.realpath(path), folders[-1]):
        message = f"{shorten(path)} leads out of the project."
        raise AkError("hook.settings_outside", message, Exit.REFUSED, "Use --scope user.")
    return path


def _read(path: str) -> str:
    """The file's exact text, a BOM included; empty if there is no file."""
    try:
        data = read_regular(path, _LARGEST, follow=True)
    except FileNotFoundError:
        return ""
    mark = "\ufeff" if data.startswith(codecs.BOM_UTF8) else ""
    return mark + decode(data, shorten(path), _INVALID)


def _parse(text: str, path: str) -> _Settings:
    try:
        return _Settings.model_validate(json.loads(text.lstrip("\ufeff").rstrip() or "{}"))
    except json.JSONDecodeError as error:
        cause = f"is not valid JSON (line {error.lineno}: {error.msg})"
    except ValidationError as error:
        field = ".".join(map(str, error.errors()[0]["loc"])) or "the top level"
        cause = f"is not in Claude Code's format (at {field})"
    except (ValueError, RecursionError):
        cause = "holds a number or a nesting that is too large"
    raise AkError(
        _INVALID, f"{shorten(path)} {cause}.", remedy="Nothing was changed. Fix it first."
    )


def _with_hook(text: str, path: str, scope: Scope) -> str:
    settings = _parse(text, path)
    text = text if "{" in text else "{}\n"
    hook = {"type": "command", "command": _command(scope), "timeout": _TIMEOUT_SECONDS}
    group = {"hooks": [hook]}
    if "hooks" not in settings.model_fields_set:
        return jsontext.append(text, (), {_EVENT[1]: [group]}, _EVENT[0])
    if "groups" not in settings.hooks.model_fields_set:
        return jsontext.append(text, _EVENT[:1], [group], _EVENT[1])
    return jsontext.append(text, _EVENT, group)


def _without_hook(text: str, path: str) -> str:
    while ours := _parse(text, path).ours():
        route, _ = ours[0]
        text = jsontext.remove(text, route)
    return text


def _command(scope: Scope) -> str:
    if scope == Scope.PROJECT:
        # The file is shared. A teammate may have no `ak`, or another program of that name whose
        # exit status 2 would block every prompt.
        return "ak hook prompt || true"
    script = os.path.join(os.path.dirname(sys.executable), "ak")
    program = [script] if os.path.exists(script) else [sys.executable, "-P", "-m", "agentkit"]
    return shlex.join([*program, "hook", "prompt"])


def _can_run(line: str) -> bool:
    try:
        program = next(word for word in shlex.split(line) if not re.match(r"\w+=", word))
    except (ValueError, StopIteration):
        return False
    if re.search(r"&&|;", line):
        return True  # the user's own script, which is not ours to judge or replace
    return shutil.which(os.path.expanduser(os.path.expandvars(program))) is not None


def _save(scope: Scope, path: str, before: str, after: str) -> HookStatus:
    if after == before:
        return _status(scope, path, before)
    backup, mode = None, 0o600 if scope == Scope.USER else 0o644
    if os.path.exists(path):
        # Settings can hold credentials, so the copy is private and outside any repository.
        name = f"settings-{scope}-{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(2).hex()}.json"
        backup = os.path.join(agentkit_home(), "backups", name)
        write_atomic(backup, before.encode())
        mode = stat.S_IMODE(os.stat(path).st_mode)
    write_atomic(os.path.realpath(path), after.encode(), mode)
    return replace(_status(scope, path, after), changed=True, backup=backup)


def _status(scope: Scope, path: str, text: str) -> HookStatus:
    settings = _parse(text, path)
    command = next((line for _, line in settings.ours()), None)
    warnings = []
    if command and not _can_run(command):
        remedy = "Run `ak hook install` again." if scope == Scope.USER else "Put `ak` on the PATH."
        message = f"The hook's program in {shorten(path)} was not found. {remedy}"
        warnings.append(Notice("hook.program_missing", message))
    if settings.disabled is True:
        message = f"No hook runs while disableAllHooks is set in {shorten(path)}."
        warnings.append(Notice("hook.disabled", message))
    if command and not _can_write(cache_dir()):
        message = f"The hook stays silent while it cannot write {shorten(cache_dir())}."
        warnings.append(Notice("hook.cache_unwritable", f"{message} Set XDG_CACHE_HOME."))
    return HookStatus(scope, path, command, tuple(warnings))


def _can_write(folder: str) -> bool:
    while not os.path.exists(folder):
        folder = os.path.dirname(folder)
    return os.path.isdir(folder) and os.access(folder, os.W_OK)
