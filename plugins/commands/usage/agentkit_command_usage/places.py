"""What one host loads in one folder, and how much of it the host shows its model."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property

from agentkit import read_listing
from agentkit.sdk.files import is_within, read_regular
from agentkit.sdk.hosts import Host, Listing
from agentkit.sdk.skills import MAX_SKILL_BYTES, Skill
from agentkit_command_usage.model import ListingUsage


def home_folder() -> str:
    return os.path.realpath(os.path.expanduser("~"))


class HostFolder:
    """One host in one folder."""

    def __init__(self, host: Host, folder: str, catalog: Iterable[Skill]) -> None:
        self.host, self.folder = host, folder
        self.skills = [skill for skill in catalog if skill.installed]
        self.forks = [skill for skill in self.skills if skill.fork_of]
        self.in_kits = {s.bare_name.lower(): s for s in catalog if s.kit and not s.installed}
        """The Skills that a kit offers here and that are not installed, by name."""
        self.preloads: Mapping[str, Iterable[str]] = {}
        """The names of the Skills that each of the host's agents starts with."""

    @cached_property
    def by_name(self) -> dict[str, Skill]:
        """Its Skills by every name that they may be called, in lower case."""
        # Later names win: a folder's name is what the host calls, whatever another is labelled.
        fields = ("fork_of", "name", "bare_name", "alias", "command")
        return {getattr(skill, field).lower(): skill for field in fields for skill in self.skills}

    def owns(self, skill: Skill) -> bool:
        """Whether a Skill is a project's own, and not the user's or a plugin's."""
        if skill.scope == "shared":
            return self.folder != home_folder() and is_within(skill.root, self.folder)
        return skill.scope == "project" and self.folder != home_folder()

    def instructions(self) -> Iterator[tuple[str, str]]:
        """The name and the text of each file that the host gives its model in every session."""
        for folder in (self.host.home(), self.folder):
            for name in self.host.instruction_files:
                with suppress(OSError):
                    content = read_regular(os.path.join(folder, name), MAX_SKILL_BYTES, follow=True)
                    yield name, content.decode(errors="replace")

    @cached_property
    def listing(self) -> Listing:
        return self.listing_of(self.skills)

    def listing_of(self, skills: Iterable[Skill]) -> Listing:
        """The list that the host would send here if it had only these Skills."""
        return read_listing(skills, self.folder, runtime=self.host.name)

    @cached_property
    def sent(self) -> Mapping[str, int]:
        """The characters that are really sent for each listed Skill, by its command."""
        listing = self.listing
        if not listing.budget or listing.characters <= listing.budget:
            return listing.sizes
        names_alone = self.listing_of(
            skill._replace(description="", when_to_use="", name_only=True) for skill in self.skills
        )
        return {
            name: size if name in listing.described else names_alone.sizes[name]
            for name, size in listing.sizes.items()
        }

    @property
    def dropped(self) -> list[str]:
        """The Skills whose descriptions are left out for lack of room."""
        return [name for name, size in self.listing.sizes.items() if self.sent[name] < size]

    def listing_usage(self) -> ListingUsage:
        listing = self.listing
        left_out = sum(listing.sizes.values()) - sum(self.sent.values())
        return ListingUsage(
            host=self.host.name,
            project=None if self.folder == home_folder() else self.folder,
            skills=len(listing.sizes),
            described=len(listing.described),
            dropped=len(self.dropped),
            sent_characters=listing.sent or listing.characters - left_out,
            needed_characters=listing.characters,
            budget=listing.budget,
            certain=listing.certain,
        )
