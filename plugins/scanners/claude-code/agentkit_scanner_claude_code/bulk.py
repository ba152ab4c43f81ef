"""Half of a transcript's bytes only repeat the rest, and leaving those out saves parsing them.

The marks hold bare quotes, so no text inside a JSON string can be taken for one.
"""

import re

_LONG_LINE = 4000
_OWN_TYPE = re.compile(rb'\{(?:"\w+":(?:"[^"\\]*+"|\w+),){0,20}?"type":"([\w-]+)"')
_BOOKKEEPING = (b"progress", b"api-request-blob", b"file-history-snapshot")
_RESULT, _AFTER_RESULT = b',"toolUseResult":', b',"sourceToolAssistantUUID":'
# How the host's own record begins for a read, a command and an edit.
_REPEATED = (b'{"type":', b'{"stdout":', b'{"filePath":')


def without_bulk(line: bytes) -> bytes:
    """A long line without its second copy of a tool's result, or of the conversation."""
    if len(line) < _LONG_LINE:
        return line
    if (kind := _OWN_TYPE.match(line)) and kind[1] in _BOOKKEEPING:
        return b'{"type": "progress"}'
    start = line.find(_RESULT)
    if start > 0 and line.startswith(_REPEATED, start + len(_RESULT)):
        end = line.rfind(_AFTER_RESULT, start)
        return line[:start] + line[end:] if end > 0 else line
    return line
