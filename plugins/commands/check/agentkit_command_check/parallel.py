"""Checking many Skills as they stand, with other processes to share the scan."""

from __future__ import annotations

import os
import sys
from collections.abc import Mapping
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import chdir
from functools import partial

from agentkit import Redactor, Survey, find_host, load_redactor
from agentkit.sdk.files import read_regular
from agentkit.sdk.folder import LARGEST_FILE, Folder

from .findings import CheckFinding
from .scan import PARTS, Scan
from .standing import find_mistakes

_MOST_WORKERS = 3
"""Each must first compile the rules, so more save little."""

_workers_scan: Scan


def check_in_parallel(survey: Survey, redactor: Redactor) -> list[CheckFinding] | None:
    """The same findings as one process gives. None if the system gives no other."""
    if not (workers := min(_MOST_WORKERS, (os.cpu_count() or 1) - 1)):
        return None
    folder = survey.folder
    facts = folder.top, folder.files, folder.links, survey.host.name, survey.under
    try:
        # A new interpreter imports first from its working folder, which may be the repository.
        with chdir(sys.prefix):
            pool = ProcessPoolExecutor(workers, initializer=_start_worker, initargs=facts)
            jobs = [pool.submit(_scan_part, number) for number in range(PARTS)]
        with pool:
            mistakes, scan = list(find_mistakes(survey)), Scan(survey, redactor)
            # The workers go from the first part on. This process takes what is left, from the last.
            own = {n: scan.part(n) for n in reversed(range(PARTS)) if jobs[n].cancel()}
            parts = [own[n] if n in own else jobs[n].result() for n in range(PARTS)]
    except (OSError, NotImplementedError, BrokenExecutor):
        return None
    return mistakes + scan.findings(parts)


def _start_worker(
    top: str, files: set[str], links: Mapping[str, str], runtime: str, under: str
) -> None:
    global _workers_scan
    folder = Folder(top, files, links, partial(read_regular, limit=LARGEST_FILE))
    _workers_scan = Scan(Survey(folder, find_host(runtime), under), load_redactor("secret"))


def _scan_part(number: int) -> list[CheckFinding]:
    return _workers_scan.part(number)
