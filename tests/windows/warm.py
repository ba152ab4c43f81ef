"""Running `ak` in one long-lived process, since under Wine its imports alone take a second.

The libraries stay imported, and all of ak's own modules start afresh for each command. The hook
still gets a process of its own, as does a sandbox with its own plugins or its own `command`.
"""

# ruff: noqa: SIM115 (these files stay open as long as the process)
import gc
import os
import pickle
import subprocess
import sys
import tempfile
import traceback
from functools import cache
from importlib.machinery import PathFinder, SourceFileLoader

COMMANDS_PER_PROCESS = 150
"""The libraries' caches keep some of each command's classes, so memory grows."""

_process = None
_commands = 0


def start(in_own_process, command, input, env, cwd):
    """Stands in for `Sandbox.start`."""
    global _process, _commands
    is_plain = command[0].endswith("ak.exe") and not any(n.startswith("PYTHON") for n in env)
    if not is_plain or command[1:3] == ["hook", "prompt"]:
        return in_own_process(command, input, env, cwd)
    if _process and (_commands % COMMANDS_PER_PROCESS == 0 or _process.poll() is not None):
        _process.communicate()
        _process = None
    if not _process:
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        _process = subprocess.Popen([sys.executable, __file__], cwd=sys.prefix, **pipes)
    _commands += 1
    pickle.dump(([*map(os.fspath, command)], input, env, os.fspath(cwd)), _process.stdin)
    _process.stdin.flush()
    return subprocess.CompletedProcess(command, *pickle.load(_process.stdout))


class Remembering(SourceFileLoader):
    """Finds and reads each of ak's modules once."""

    _code = cache(lambda name, path: SourceFileLoader(name, path).get_code(name))
    _found = cache(lambda name, *path: PathFinder.find_spec(name, [*path] or None))

    def get_code(self, name):
        return Remembering._code(name, self.path)

    @classmethod
    def find_spec(cls, name, path, target=None):
        spec = cls._found(name, *(path or ())) if name.startswith("agentkit") else None
        if spec and isinstance(spec.loader, SourceFileLoader):
            spec.loader = cls(name, spec.origin)
        return spec


def run(command, input, env, cwd, streams):
    """The exit status, stdout and stderr of one command."""
    for stream, content in zip(streams, (input, b"", b""), strict=True):
        stream.seek(0)
        stream.truncate()
        stream.write(content)
        stream.seek(0)
    sys.stdin, sys.stdout, sys.stderr = (
        open(number, mode, closefd=False) for number, mode in enumerate("rww")
    )
    wine = {name: value for name, value in os.environ.items() if name.startswith("WINE")}
    os.environ.clear()
    os.environ.update(env | wine)
    sys.path[0] = command[0]  # as ak.exe has it, so that both share a cache
    os.chdir(cwd)
    sys.argv, status = command, 1
    try:
        __import__("agentkit.__main__").__main__.main()
    except SystemExit as ending:
        status = ending.code
    except BaseException:
        traceback.print_exc()
    sys.stdout.flush()
    sys.stderr.flush()
    for name in [name for name in sys.modules if name.startswith("agentkit")]:
        del sys.modules[name]
    os.chdir(sys.prefix)
    gc.unfreeze()
    gc.collect()  # closes the files that the end of a process would
    for stream in streams:
        stream.seek(0)
    return int(status), streams[1].read(), streams[2].read()


def serve():
    requests, answers = open(os.dup(0), "rb"), open(os.dup(1), "wb")
    streams = [tempfile.TemporaryFile(buffering=0) for _ in range(3)]
    for number, stream in enumerate(streams):
        os.dup2(stream.fileno(), number)
    sys.meta_path.insert(0, Remembering)
    os._exit = sys.exit
    while requests.peek():
        pickle.dump(run(*pickle.load(requests), streams), answers)
        answers.flush()


if __name__ == "__main__":
    serve()
