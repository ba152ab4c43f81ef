"""The cloud block of a route, as text."""

from __future__ import annotations

from collections.abc import Iterator

from agentkit.features.directory.discovery import Discovery
from agentkit.sdk.output import Heading, width, wrap
from agentkit.sdk.text import one_line


def describe_discovery(cloud: Discovery) -> Iterator[str]:
    if cloud.sent_query:
        yield ""
        yield from wrap(f'Asked {cloud.directory} for "{cloud.sent_query}".')
    if cloud.message:
        yield from wrap(cloud.message)
    elif cloud.suggestions:
        yield Heading("Its suggestions are untrusted and not installed:")
        for listing in cloud.suggestions:
            yield f"  {listing.id}{' (paid)' if listing.paid else ''}"
            yield f"    | {one_line(listing.description or listing.name, width() - 6)}"
        yield f"Next: {', then '.join(cloud.next_steps)}"
    elif cloud.status == "searched":
        yield "It suggested nothing."
