"""Links under Wine, which follows those of Linux, but makes none."""

import _winapi
import ctypes
import os
import subprocess
import time

import pytest

KERNEL = ctypes.WinDLL("kernel32")
RUNNING = hasattr(KERNEL, "wine_get_unix_file_name")
VARIABLES = {name: value for name, value in os.environ.items() if name.startswith("WINE")}
"""Without them, a running process can load no more of Wine's libraries."""


def linux_path(path):
    KERNEL.wine_get_unix_file_name.restype = ctypes.c_char_p
    folder, name = os.path.split(os.path.abspath(path))
    if not os.path.exists(path):
        return f"{linux_path(folder)}/{name}"
    return KERNEL.wine_get_unix_file_name(os.fspath(path)).decode()


def symlink(target, link, target_is_directory=False):
    """Have Linux's `ln` make the link. Wine starts such a program, but cannot wait for it."""
    if not os.path.exists(os.path.join(os.path.dirname(link), target)):
        pytest.skip("Wine does not show a link that leads to nothing")
    target = linux_path(target) if os.path.isabs(target) else os.fspath(target).replace("\\", "/")
    line = subprocess.list2cmdline(["Z:/bin/ln", "-s", target, linux_path(link)])
    _winapi.CreateProcess(None, line, None, None, False, 0, None, None, subprocess.STARTUPINFO())
    deadline = time.monotonic() + 10
    while not os.path.exists(link):
        assert time.monotonic() < deadline, f"ln did not make {link}"
        time.sleep(0.005)
