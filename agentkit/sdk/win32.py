"""The calls to Windows that Python's library lacks. Only `system.py` imports this, and only there.

Access rights are read and written in SDDL, Windows' text form of them. In
`D:P(A;;FA;;;SY)`, `D:P` opens a list that inherits nothing, and the entry allows full access
to the system.
"""

import ctypes
import msvcrt
import os
import re
import sys
import weakref
from ctypes import byref, c_void_p, wintypes
from functools import cache

assert sys.platform == "win32"

_kernel = ctypes.WinDLL("kernel32", use_last_error=True)
_security = ctypes.WinDLL("advapi32", use_last_error=True)
for _function in (_kernel.CreateFileW, _kernel.CreateJobObjectW, _kernel.OpenProcess):
    _function.restype = c_void_p

_INVALID_HANDLE = c_void_p(-1).value
_THIS_PROCESS = c_void_p(-1)
_OWNER, _ACCESS_LIST = 1, 4
_DELETE, _WRITE = 0x10000, 0x40000000
_APPEND_ONLY = 0x100084  # append, read attributes, and wait for each write
_SHARE_ALL = 7
_OBEY_ESCAPES = 4
_CREATE_NEW, _OPEN_EXISTING = 1, 3
_SHARING_VIOLATION = 32
_TOKEN_QUERY, _TOKEN_USER = 8, 1
_SET_QUOTA_AND_TERMINATE = 0x101
_SYSTEM, _ADMINISTRATORS, _WHOEVER_OWNS_IT = "SY", "BA", "OW"


class _SecurityAttributes(ctypes.Structure):
    _fields_ = (("size", wintypes.DWORD), ("descriptor", c_void_p), ("inherit", wintypes.BOOL))


def create_private(path: str) -> None:
    """Create an empty file that, from its first moment, admits only this user and the system."""
    descriptor = _descriptor_of(f"D:P(A;;FA;;;{_user()})(A;;FA;;;{_SYSTEM})")
    attributes = _SecurityAttributes(ctypes.sizeof(_SecurityAttributes), descriptor, False)
    try:
        handle = _kernel.CreateFileW(path, _WRITE, 0, byref(attributes), _CREATE_NEW, 0, None)
        _require(handle != _INVALID_HANDLE, path)
        _kernel.CloseHandle(c_void_p(handle))
    finally:
        _kernel.LocalFree(descriptor)


def open_appending(path: str) -> int:
    """A descriptor that may only append, so that Windows itself puts each write at the end."""
    handle = _kernel.CreateFileW(path, _APPEND_ONLY, _SHARE_ALL, None, _OPEN_EXISTING, 0, None)
    _require(handle != _INVALID_HANDLE, path)
    return msvcrt.open_osfhandle(handle, os.O_WRONLY | os.O_NOINHERIT)


def copy_access(source: str, target: str) -> None:
    _require(_security.SetFileSecurityW(target, _ACCESS_LIST, _read(source, _ACCESS_LIST)), target)


def is_mine(path: str) -> bool:
    """What an elevated program writes belongs to the administrators, who could write anything."""
    return _text_of(_read(path, _OWNER), _OWNER).removeprefix("O:") in (_user(), _ADMINISTRATORS)


def others_have_access(path: str) -> bool:
    rights = _text_of(_read(path, _ACCESS_LIST), _ACCESS_LIST)
    allowed = set(re.findall(r"\(A;[^)]*;([^;)]+)\)", rights))
    return not allowed or bool(allowed - {_user(), _SYSTEM, _ADMINISTRATORS, _WHOEVER_OWNS_IT})


def is_held_open(path: str) -> bool:
    """Also by a program that lets it be deleted, as Node does: it still cannot be replaced."""
    handle = _kernel.CreateFileW(path, _DELETE, 0, None, _OPEN_EXISTING, 0, None)
    if handle == _INVALID_HANDLE:
        return ctypes.get_last_error() == _SHARING_VIOLATION
    _kernel.CloseHandle(c_void_p(handle))
    return False


def prepare_console(descriptor: int, is_output: bool) -> bool:
    """Whether the descriptor is a console's. One for output is told to obey escapes."""
    handle, mode = c_void_p(msvcrt.get_osfhandle(descriptor)), wintypes.DWORD()
    if not _kernel.GetConsoleMode(handle, byref(mode)):
        return False
    return not is_output or bool(_kernel.SetConsoleMode(handle, mode.value | _OBEY_ESCAPES))


class ProcessFamily:
    """A job object: a process, and each that it starts from now on."""

    def __init__(self, process_id: int) -> None:
        self._job = c_void_p(_kernel.CreateJobObjectW(None, None))
        weakref.finalize(self, _kernel.CloseHandle, self._job)
        process = c_void_p(_kernel.OpenProcess(_SET_QUOTA_AND_TERMINATE, False, process_id))
        _kernel.AssignProcessToJobObject(self._job, process)  # fails if it has ended already
        _kernel.CloseHandle(process)

    def end(self) -> None:
        _kernel.TerminateJobObject(self._job, 1)


@cache
def _user() -> str:
    """The current user as SDDL writes it: a number, or two letters for a built-in account."""
    token, size, number = c_void_p(), wintypes.DWORD(), wintypes.LPWSTR()
    record = (c_void_p * 32)()  # starts with a pointer to the user's identifier
    _require(_security.OpenProcessToken(_THIS_PROCESS, _TOKEN_QUERY, byref(token)))
    room = ctypes.sizeof(record)
    _require(_security.GetTokenInformation(token, _TOKEN_USER, record, room, byref(size)))
    _kernel.CloseHandle(token)
    _require(_security.ConvertSidToStringSidW(c_void_p(record[0]), byref(number)))
    return _text_of(_descriptor_of(f"O:{number.value}"), _OWNER).removeprefix("O:")


def _read(path: str, part: int) -> ctypes.Array[ctypes.c_char]:
    """A part of the file's security descriptor. The first call asks for its size."""
    size = wintypes.DWORD()
    _security.GetFileSecurityW(path, part, None, 0, byref(size))
    descriptor = ctypes.create_string_buffer(size.value)
    _require(_security.GetFileSecurityW(path, part, descriptor, size, byref(size)), path)
    return descriptor


def _descriptor_of(text: str) -> c_void_p:
    descriptor = c_void_p()
    convert = _security.ConvertStringSecurityDescriptorToSecurityDescriptorW
    _require(convert(text, 1, byref(descriptor), None))
    return descriptor


def _text_of(descriptor: object, part: int) -> str:
    text = wintypes.LPWSTR()
    convert = _security.ConvertSecurityDescriptorToStringSecurityDescriptorW
    _require(convert(descriptor, 1, part, byref(text), None))
    try:
        return text.value or ""
    finally:
        _kernel.LocalFree(text)


def _require(succeeded: object, path: str | None = None) -> None:
    if not succeeded:
        error = ctypes.WinError(ctypes.get_last_error())
        error.filename = path
        raise error
