"""Real user turns, split by session into a half to develop on and a half to report."""

import csv
import hashlib
from pathlib import Path

from tests.benchmarks.harness import read_lines

HALVES = ("development", "held-out")


def session_of(turn):
    return turn["id"].partition("-")[0]


def read_turns(data, half):
    return [
        turn
        for turn in read_lines(data / "transcripts" / "user-turns.jsonl")
        if HALVES[hashlib.sha256(session_of(turn).encode()).digest()[0] % 2] == half
    ]


def read_labels(name):
    """A file of labels/ as {its other columns, as a tuple: its last column, as a bool}."""
    with open(Path(__file__).parent / "labels" / name, newline="") as file:
        _, *rows = csv.reader(file)
    return {tuple(key): label == "1" for *key, label in rows}


def share(part, whole):
    return f"{100 * part / whole:.1f}% ({part} of {whole})" if whole else "none"
