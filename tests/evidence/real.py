"""Real transcripts, moved into a scratch project."""

import re


def real_transcripts(data):
    return sorted((data / "transcripts").glob("*-*-*-*-*.jsonl"))


def moved(path, project):
    """The file's bytes, as if the session had started in `project`. Line numbers stay."""
    content = path.read_bytes()
    start = re.search(rb'"cwd": ?"([^"]+)', content)
    return content.replace(start[0], b'"cwd":"' + bytes(project)).rstrip(b"\n") + b"\n"
