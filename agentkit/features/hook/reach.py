"""Telling the user whether the hook is worth having."""

from typing import NamedTuple

from agentkit.sdk.text import plural


class Reach(NamedTuple):
    """How much the hook can add to what a host shows its model anyway."""

    host: str
    """The host's name in messages."""
    skills: int
    """The Skills that it offers its model."""
    left_out: int
    """Those whose description it leaves out, and the hook may bring back."""

    def __str__(self) -> str:
        if not self.skills:
            return f"The hook has little to add: {self.host} offers its model no Skill."
        if self.left_out:
            return (
                f"{self.host} leaves out {self.left_out} of {plural(self.skills, 'description')}. "
                "The hook brings one back when a prompt needs it."
            )
        return (
            f"The hook has little to add: {self.host} shows its model every description. "
            "It speaks only when a prompt repeats one of your `ak skills examples`."
        )
