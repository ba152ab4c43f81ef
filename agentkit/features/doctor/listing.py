"""The list of Skills that Claude Code shows its model, against the budget for it."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import accumulate

from pydantic import BaseModel, Field, OnErrorOmit, ValidationError

from agentkit.core.catalog.frontmatter import Document
from agentkit.core.catalog.walk import Walk
from agentkit.core.hosts import Places
from agentkit.features.doctor.problems import Kind, Problem
from agentkit.sdk.skills import Skill
from agentkit.sdk.text import plural

DEFAULT_CONTEXT = 200_000
_BUDGET_VARIABLE = "SLASH_COMMAND_TOOL_CHAR_BUDGET"
_CHARACTERS_A_TOKEN = 4


class ListingSettings(BaseModel):
    skill_overrides: dict[str, OnErrorOmit[str]] = Field({}, alias="skillOverrides")
    fraction: float = Field(0.01, alias="skillListingBudgetFraction", gt=0, le=1)
    longest_entry: int = Field(1536, alias="skillListingMaxDescChars", gt=0)
    env: dict[str, object] = Field({})


@dataclass(frozen=True)
class Listing:
    """An estimate, in characters: the host does not publish its exact layout."""

    skills: int
    characters: int
    budget: int
    described: int
    """How many Skills can keep their description, at the most."""
    longest: tuple[str, ...]
    """The aliases of the three longest entries."""


def read_settings(places: Places) -> ListingSettings:
    """A later file wins. The catalog reports a file that cannot be read."""
    merged = ListingSettings()
    walk = Walk(places)
    folders = [f"{up}/{os.path.dirname(walk.host.project_skills)}" for up in places.project[::-1]]
    paths = [f"{folder}/settings{kind}.json" for kind in ("", ".local") for folder in folders]
    for path in (f"{places.host_home}/settings.json", *paths):
        with suppress(ValidationError):
            settings = ListingSettings.model_validate(walk.read(path))
            given = settings.model_dump(exclude_unset=True)
            given["env"] = merged.env | settings.env
            given["skill_overrides"] = merged.skill_overrides | settings.skill_overrides
            merged = merged.model_copy(update=given)
    return merged


def measure_listing(
    skills: Sequence[Skill],
    documents: Mapping[str, Document],
    settings: ListingSettings,
    context_tokens: int,
) -> Listing:
    names, texts = 0, {}
    for skill in skills:
        override = settings.skill_overrides.get(skill.command, "on")
        hidden = documents[skill.location].exposure == "EXPLICIT"
        if skill.installed and override in ("on", "name-only") and not hidden:
            names += len(f"- {skill.command}\n")
            text = f"{skill.description} {skill.when_to_use}".strip()[: settings.longest_entry]
            texts[skill.alias] = len(f": {text}") if override == "on" else 0
    budget = _budget(settings, context_tokens)
    return Listing(
        skills=len(texts),
        characters=names + sum(texts.values()),
        budget=budget,
        described=sum(names + used <= budget for used in accumulate(sorted(texts.values()))),
        longest=tuple(sorted(texts, key=lambda alias: -texts[alias])[:3]),
    )


def listing_problems(listing: Listing) -> Iterator[Problem]:
    if listing.characters > listing.budget:
        bare = f"At least {listing.skills - listing.described:,}"
        yield Problem(
            Kind.LISTING_OVERRUN,
            f"The listing of {plural(listing.skills, 'Skill')} needs about {listing.characters:,} "
            f"characters, {listing.characters / listing.budget:.1f} times the budget of "
            f"{listing.budget:,}. {bare if listing.described else 'All'} will be listed "
            "without a description, and so rarely trigger.",
            f"Shorten descriptions (the longest: {', '.join(listing.longest)}), set "
            "`disable-model-invocation: true` on Skills that you call by name, raise "
            "`skillListingBudgetFraction` in settings.json, or let `ak hook install` suggest them.",
        )


def _budget(settings: ListingSettings, context_tokens: int) -> int:
    fixed = str(settings.env.get(_BUDGET_VARIABLE) or os.environ.get(_BUDGET_VARIABLE, ""))
    if fixed.isdecimal() and int(fixed):
        return int(fixed)
    return max(1, round(context_tokens * _CHARACTERS_A_TOKEN * settings.fraction))
