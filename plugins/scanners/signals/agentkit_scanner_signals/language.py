"""What the scanner needs to know of a language."""

from __future__ import annotations

from typing import NamedTuple

from .phrases import Phrases


class Language(NamedTuple):
    """The words and phrases by which people steer an agent in one language."""

    signs: Phrases
    """Points for or against a correction. Four are enough at the start of a message."""
    complaints: Phrases
    """Find fault with a Skill. With their points, even a session's first words can correct."""
    reassurances: Phrases
    """Look like signs and are none: "no problem"."""
    frames: Phrases
    """Open a condition or a new task. Up to the clause's end, a fault is no complaint."""
    answers: Phrases
    """Open the answer to a question: a yes, a no or a choice."""
    inquiries: Phrases
    """Open a question about the work, or a pasted error. Neither states a new task."""
    question_tags: Phrases
    """Close such a question: ", right?"."""
    confirmations: Phrases
    """The user saw it work."""
    hedges: Phrases
    """Turn a confirmation into a wish, a condition or its opposite."""
    concessions: Phrases
    """The agent admits that it was corrected."""
    claims: Phrases
    """The agent says that it has done something."""
    favoured: Phrases
    """Lead up to what the user asks for."""
    opposed: Phrases
    """Lead up to what the user rules out."""
    closers: frozenset[str]
    """Follow what is favoured or opposed."""
    courtesies: frozenset[str]
    """Words of go-aheads, choices and thanks. A message made only of these states no task."""
