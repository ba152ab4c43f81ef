"""The user's last request that the Skill has not served, and how it has fared."""

from __future__ import annotations

from dataclasses import dataclass

from agentkit.features.sessions.model import STRONG, Basis
from agentkit.features.sessions.terms import FEWEST_TERMS, terms
from agentkit.sdk.evidence import Kind, Place, Signal, UserWords

# After more tool runs than this a request has had its answer, so a Skill that the user invokes
# next is the next step, such as a changelog after a fix, and not a second attempt.
_SMALL_ATTEMPT = 5
# A Skill that the agent invokes after this many runs is one step of the work, such as a last
# review, so the request is not one that should route to it.
_LATE_STEP = 25


@dataclass(slots=True)
class Request:
    """Followed until the next request, an invocation of the Skill, or the user's thanks."""

    words: UserWords
    basis: Basis | None
    """How the session stood to the Skill when it was made."""
    taken_for: Kind | None
    """What the scanners made of it. Only an invocation can show the rest to be requests."""
    first: bool
    """It opens the session, so it is no remark on work under way."""
    age: int = 0
    """Turns since."""
    effort: int = 0
    """Tool runs since."""
    served: bool = False
    """Another Skill was invoked for it."""
    disputed: bool = False
    """The user interrupted or corrected the attempt."""

    @property
    def text(self) -> str:
        return self.words.text

    @property
    def signal(self) -> Signal:
        return Signal(Kind.INTENDED_OUTCOME, self.words)

    @property
    def open(self) -> bool:
        """Whether the user may still be waiting for what they asked."""
        answered = self.served or self.effort > _SMALL_ATTEMPT
        return self.age <= 2 and (self.disputed or not answered)

    @property
    def corrects_skill(self) -> bool:
        """Whether an agent that invokes the Skill now is only having another try."""
        return self.taken_for is Kind.CORRECTION and self.basis in STRONG

    @property
    def is_task(self) -> bool:
        """Whether it should route, by itself, to a Skill that is invoked now."""
        if self.words.place is Place.ARGUMENTS:
            # In "/rollout staging first" the task is the command, and the words only qualify it.
            return len(terms(self.text)) > FEWEST_TERMS and self.effort <= _LATE_STEP
        return self.effort <= _LATE_STEP
