"""Every branch by operating system: files, programs, shells and the terminal.

Code elsewhere makes only portable calls, and `mypy --platform win32` holds it to that. The hook
imports this module on every prompt, so each function imports what it alone needs.
"""

from __future__ import annotations

import errno
import os
import stat
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import IO, Any

StrPath = str | os.PathLike[str]

HAS_MODE_BITS = sys.platform != "win32"
"""Whether a file reads back with the permission bits that it was given."""
CAN_REPLACE_OPEN_FILES = sys.platform != "win32"
"""Whether a file can be replaced or deleted while some program is reading it."""
_NAME_SURROGATE = 0x20000000
"""In a reparse tag: it stands for another path, as a junction does and a OneDrive file does not."""
PATIENCE_SECONDS = 2
"""A virus scanner or an indexer lets go of a file within this time. An editor may never."""


# Files


def is_link(path: StrPath, status: os.stat_result | None = None) -> bool:
    """Whether a path or a folder's entry is a symbolic link or a junction.

    `status` is its `lstat`, if the caller has that already.
    """
    try:
        if sys.platform == "win32":
            tag = (status or os.lstat(path)).st_reparse_tag
            return bool(tag & _NAME_SURROGATE) or _resolves_elsewhere(path)
        if isinstance(path, os.DirEntry):
            return path.is_symlink()  # known without a call to the system
        return stat.S_ISLNK((status or os.lstat(path)).st_mode)
    except (OSError, ValueError):
        return False


def _resolves_elsewhere(path: StrPath) -> bool:
    """How a link shows on a drive that gives it no tag, as Wine's. `NAME~1` is a short name."""
    folder, name = os.path.split(os.path.abspath(path))
    expected = os.path.join(os.path.realpath(folder), name)
    return "~" not in name and os.path.realpath(path).lower() != expected.lower()


def open_unfollowed(path: StrPath, flags: int = os.O_RDONLY) -> int:
    """An `opener` for `open` that refuses a link, with ELOOP, and never waits on a FIFO."""
    if sys.platform == "win32":
        named = os.lstat(path)
        if not is_link(path, named):
            descriptor = open_followed(path, flags)
            if os.path.samestat(named, os.fstat(descriptor)):
                return descriptor
            os.close(descriptor)
        raise OSError(errno.ELOOP, "Is a link", os.fspath(path))
    return open_followed(path, flags | os.O_NOFOLLOW)


def open_followed(path: StrPath, flags: int = os.O_RDONLY) -> int:
    """An `opener` for `open` that never waits on a FIFO."""
    if sys.platform == "win32":
        if os.path.isdir(path):  # which Windows would report as a lack of permission
            raise OSError(errno.EINVAL, "Not a regular file", os.fspath(path))
        return os.open(path, flags | os.O_BINARY)
    return os.open(path, flags | os.O_NONBLOCK)


def open_private(path: StrPath, flags: int) -> int:
    """An `opener` for `open`. If it creates the file, no other user can ever have read it."""
    if sys.platform == "win32":
        if flags & os.O_CREAT and not os.path.lexists(path):
            from agentkit.sdk import win32

            try:
                win32.create_private(os.fspath(path))
                flags &= ~os.O_EXCL
            except FileExistsError:
                pass  # another process was quicker, and the flags say whether that matters
        flags |= os.O_BINARY
    return os.open(path, flags, 0o600)


def open_appending(path: StrPath, flags: int) -> int:
    """Like `open_private`, for a file that several processes append to, each write in one piece."""
    descriptor = open_private(path, flags)
    if sys.platform == "win32":  # whose O_APPEND seeks and then writes, in two steps
        from agentkit.sdk import win32

        os.close(descriptor)
        return win32.open_appending(os.fspath(path))
    return descriptor


def lock_until_closed(descriptor: int) -> None:
    """Lock a small open file, which others can still read. Raises OSError if it is locked.

    For code inside a user's program, where importing `filelock` would hook each of its forks.
    """
    if sys.platform == "win32":
        import msvcrt

        os.lseek(descriptor, 1 << 20, os.SEEK_SET)  # a locked byte cannot be read
        msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        os.lseek(descriptor, 0, os.SEEK_SET)
    else:
        import fcntl

        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)


def overwriter(descriptor: int) -> Callable[[bytes], object]:
    """A function that writes a few bytes over the file's start, and ignores any failure.

    `os.write` lets other threads run, and its caller may then wait milliseconds for its turn.
    This keeps the GIL. A mapped file would too, but a full disk could end the process.
    """
    import ctypes

    if sys.platform == "win32":
        library = ctypes.PyDLL("ucrtbase")
        seek, write = library._lseek, library._write
        return lambda data: (seek(descriptor, 0, os.SEEK_SET), write(descriptor, data, len(data)))
    write = ctypes.PyDLL(None).pwrite
    write.argtypes = ctypes.c_int, ctypes.c_char_p, ctypes.c_size_t, ctypes.c_long
    return lambda data: write(descriptor, data, len(data), 0)


def create(path: StrPath, mode: int) -> int:
    """Open a file that must not exist yet, with exactly this mode, whatever the umask.

    Windows knows three cases: private, read-only, and open to whoever may use the folder.
    """
    flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL
    if sys.platform == "win32":
        shared = mode & 0o077
        descriptor = os.open(path, flags | os.O_BINARY) if shared else open_private(path, flags)
        os.chmod(path, mode)
        return descriptor
    descriptor = open_private(path, flags)
    os.fchmod(descriptor, mode)
    return descriptor


def copy_access(source: StrPath, target: StrPath) -> None:
    """Open `target` to just those who may use `source`."""
    if sys.platform == "win32":
        from agentkit.sdk import win32

        win32.copy_access(os.fspath(source), os.fspath(target))
    os.chmod(target, stat.S_IMODE(os.stat(source).st_mode))


def is_executable(path: StrPath, status: os.stat_result) -> bool:
    """Whether git would record the file as executable.

    Windows keeps no such bit. There it is taken to be set on shell scripts, and on nothing else.
    """
    if sys.platform == "win32":
        return os.fspath(path).endswith(".sh")
    return bool(status.st_mode & 0o111)


def is_mine(path: StrPath, status: os.stat_result) -> bool:
    """Whether the current user owns the file, whose `stat` the caller has."""
    if sys.platform == "win32":
        from agentkit.sdk import win32

        return win32.is_mine(os.fspath(path))
    return status.st_uid == os.geteuid()


def others_can_read(path: StrPath) -> bool:
    """Whether the file itself lets in other users than its owner and the administrators."""
    if sys.platform == "win32":
        from agentkit.sdk import win32

        return win32.others_have_access(os.fspath(path))
    return bool(os.stat(path).st_mode & 0o044)


def user_key() -> object:
    """What differs between two users who may not read the same files."""
    if sys.platform == "win32":
        return os.environ.get("USERDOMAIN"), os.environ.get("USERNAME")
    return os.geteuid(), sorted(os.getgroups())


def replace(source: StrPath, target: StrPath, patience: float = PATIENCE_SECONDS) -> None:
    """`os.replace`, which on Windows waits a moment for other programs to close the files."""
    if sys.platform == "win32":
        deadline = time.monotonic() + patience
        while time.monotonic() < deadline:
            with suppress(PermissionError):
                return os.replace(source, target)
            time.sleep(0.02)
        require_closed(target, patience=0)
    return os.replace(source, target)


def require_closed(path: StrPath, patience: float = PATIENCE_SECONDS) -> None:
    """Raise OSError if another program keeps the file from being replaced or deleted.

    Only on Windows can one. A change to several files asks this of each before it touches any.
    """
    if sys.platform == "win32":
        from agentkit.sdk import win32

        deadline = time.monotonic() + patience
        while win32.is_held_open(os.fspath(path)):
            if time.monotonic() >= deadline:
                cause = f"Another program has {os.path.basename(path)} open"
                raise OSError(errno.EBUSY, cause, os.fspath(path))
            time.sleep(0.02)


def sync_folder(folder: StrPath) -> None:
    """Make the folder's new names outlast a power cut. NTFS journals them by itself."""
    if sys.platform != "win32":
        descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def stat_each(folder: str, paths: Iterable[bytes]) -> Iterator[os.stat_result]:
    """`os.stat` of many paths. POSIX starts each at the open folder, which halves its work."""
    if sys.platform == "win32":
        yield from (os.stat(os.path.join(folder, os.fsdecode(path))) for path in paths)
    else:
        top = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
        try:
            for path in paths:
                yield os.stat(path, dir_fd=top)
        finally:
            os.close(top)


def any_exists(folder: str, paths: Iterable[bytes]) -> bool:
    """`os.path.lexists` of many paths. On POSIX, without the cost of an exception for each."""
    if sys.platform == "win32":
        return any(os.path.lexists(os.path.join(folder, os.fsdecode(path))) for path in paths)
    top = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        return any(
            os.access(path, os.F_OK, dir_fd=top, effective_ids=True, follow_symlinks=False)
            for path in paths
        )
    finally:
        os.close(top)


# Programs


def on_fork(
    *, before: Callable[[], None], in_parent: Callable[[], None], in_child: Callable[[], None]
) -> None:
    """Have these called around every fork of this process, on a system that forks."""
    if sys.platform != "win32":
        os.register_at_fork(before=before, after_in_parent=in_parent, after_in_child=in_child)


def both_at_once(one: Callable[[], bool], other: Callable[[], bool]) -> bool:
    """`one() and other()`. It forks for `one` where it can, so no thread may be running."""
    if sys.platform == "win32":
        return one() and other()
    if not (child := os.fork()):
        try:
            os._exit(not one())
        finally:
            os._exit(1)
    try:
        held = other()
    finally:
        _, status = os.waitpid(child, 0)
    return held and not status


def find_program(name: str) -> str | None:
    """A program's path, by `PATH`. Never the working directory's, which Windows tries first."""
    if sys.platform == "win32":
        folders = [""] if os.path.dirname(name) else filter(os.path.isabs, os.get_exec_path())
        endings = [".exe", ".com", ".cmd", ".bat"]
        names = [name] if name.lower().endswith(tuple(endings)) else [name + e for e in endings]
        paths = (os.path.join(folder, each) for folder in folders for each in names)
        return next(filter(os.path.isfile, paths), None)
    import shutil

    return shutil.which(name)


def runnable(words: Sequence[str]) -> Sequence[str] | str:
    """What to give `subprocess`, so that the program on `PATH` gets each word as it is.

    npm installs a program on Windows as a batch file, whose arguments `cmd.exe` would act on.
    """
    if sys.platform == "win32":
        if not (program := find_program(words[0])):
            raise FileNotFoundError(errno.ENOENT, "No such program", words[0])
        if program.lower().endswith((".cmd", ".bat")):
            line = " ".join(map(_quoted_for_batch, [program, *words[1:]]))
            return f'"{os.environ["SYSTEMROOT"]}\\System32\\cmd.exe" /d /e:on /v:off /s /c "{line}"'
        return [program, *words[1:]]
    return words


def _quoted_for_batch(word: str) -> str:
    import re

    if re.search("[%\r\n]", word):  # no quotes keep `cmd.exe` from acting on these
        raise OSError(errno.EINVAL, "A batch file cannot be given a percent sign or a line break")
    return '"' + re.sub(r'(\\*)("|\Z)', r"\1\1\2\2", word) + '"'


class Job:
    """A running program, which can be stopped with all that it starts. Ctrl-C does not reach it."""

    def __init__(self, words: Sequence[str], **options: Any) -> None:
        """Start it. The options are those of `subprocess.Popen`."""
        import subprocess

        self.process: subprocess.Popen[bytes]
        if sys.platform == "win32":
            from agentkit.sdk import win32

            flags = subprocess.CREATE_NEW_PROCESS_GROUP
            self.process = subprocess.Popen(runnable(words), creationflags=flags, **options)
            self._family = win32.ProcessFamily(self.process.pid)
        else:
            self.process = subprocess.Popen(words, start_new_session=True, **options)

    def stop(self, grace: float = 0) -> None:
        """End them all, from any thread. Where a program can be asked, it has `grace` seconds."""
        if sys.platform == "win32":
            self._family.end()
        else:
            import signal
            import subprocess

            if grace:
                with suppress(ProcessLookupError, PermissionError, subprocess.TimeoutExpired):
                    os.killpg(self.process.pid, signal.SIGTERM)
                    self.process.wait(grace)
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self.process.pid, signal.SIGKILL)


def start_in_background(words: Sequence[str]) -> None:
    """Start a program of low priority that outlives this one, and holds none of its pipes."""
    import subprocess

    nowhere: dict[str, Any] = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    if sys.platform == "win32":
        flags = subprocess.CREATE_NO_WINDOW | subprocess.BELOW_NORMAL_PRIORITY_CLASS
        subprocess.Popen(runnable(words), creationflags=flags, **nowhere)
    else:
        child = subprocess.Popen(words, start_new_session=True, **nowhere)
        with suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, child.pid, 10)


def default_editor() -> str:
    if sys.platform == "win32":
        return "notepad"
    return next(filter(find_program, ("editor", "nano")), "vi")


def editor_command(editor: str, file: StrPath) -> Sequence[str] | str:
    """What to give `subprocess` to open a file with `$EDITOR`, which may hold options."""
    if sys.platform == "win32":
        import shlex

        words = [editor] if os.path.isfile(editor) else shlex.split(editor, posix=False)
        return runnable([*(word.strip("\"'") for word in words), os.fspath(file)])
    return ["sh", "-c", f'{editor} "$@"', "editor", os.fspath(file)]


# The user's shell and terminal


def uses_powershell() -> bool:
    """Whether a printed command will be pasted into PowerShell. Git Bash sets `MSYSTEM`."""
    return sys.platform == "win32" and not os.environ.get("MSYSTEM")


def quote(word: str) -> str:
    """One argument, as the user's shell must be given it."""
    import re
    import shlex

    if not uses_powershell():
        return shlex.quote(word)
    # PowerShell cuts a bare `-a.b` in two.
    if re.fullmatch(r"(?a)-[\w-]+|[\w./\\][\w./\\:=+@-]*", word):
        return word
    # It takes curly quotes for quotes, too.
    return "'" + re.sub("['\u2018-\u201b]", r"\g<0>\g<0>", word) + "'"


def chained(first: str, *later: str) -> str:
    """Several commands as one line for the user's shell, which goes on only while they succeed."""
    step = "; if ($?) {{ {} }}" if uses_powershell() else " && {}"
    return first + "".join(map(step.format, later))


def command_line(words: Iterable[str], folder: str = "") -> str:
    """A command to paste into the user's shell. With `folder`, it first goes there."""
    line = " ".join(map(quote, words))
    if uses_powershell():
        line = f"& {line}" if line.startswith("'") else line  # else it is only a string
        return chained(f"cd -LiteralPath {quote(folder)}", line) if folder else line
    below_home = folder.removeprefix(os.path.expanduser("~/"))
    place = quote(folder) if below_home == folder else f"~/{quote(below_home)}"
    place = "~" if folder == os.path.expanduser("~") else place
    return chained(f"cd {place}", line) if folder else line


def program_word(path: str) -> str:
    """A program's absolute path, to start a command that a host gives to a shell of its choice.

    On Windows that is Git Bash or PowerShell. The first drops a bare backslash, and to the
    second a command that starts with a quote is a string. Both read `C:/"My Tools/ak.exe"`.
    """
    import shlex

    path = path.replace(os.sep, "/")
    if sys.platform == "win32" and shlex.quote(path) != path:
        start, rest = path[: path.index("/") + 1], path[path.index("/") + 1 :]
        return start + (shlex.quote(rest) if "$" in rest or "`" in rest else f'"{rest}"')
    return shlex.quote(path)


def line_continuation() -> str:
    return "`" if uses_powershell() else "\\"


def is_terminal(stream: IO[Any]) -> bool:
    """Whether a person is at the stream, which then understands escapes such as that for bold.

    Windows' `isatty` is true of `NUL` too, and an older console must be told to obey escapes.
    """
    if sys.platform == "win32" and stream.isatty():
        from agentkit.sdk import win32

        return win32.prepare_console(stream.fileno(), stream.writable())
    return stream.isatty()


def is_closed_pipe(error: OSError) -> bool:
    """Whether writing failed because the reader, such as `head`, has had enough."""
    if sys.platform == "win32" and not (error.filename or error.winerror):
        return error.strerror in (os.strerror(errno.EINVAL), os.strerror(errno.EPIPE))
    return isinstance(error, BrokenPipeError)


def discard_typed_keys() -> None:
    """Forget what was typed at the terminal and not yet read."""
    if sys.platform == "win32":
        import msvcrt

        while msvcrt.kbhit():
            msvcrt.getwch()
    else:
        import termios

        termios.tcflush(0, termios.TCIFLUSH)
