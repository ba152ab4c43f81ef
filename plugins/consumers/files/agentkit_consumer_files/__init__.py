"""Consumers from the YAML files in `$AGENTKIT_HOME/consumers/`. A project's are never read."""

from __future__ import annotations

import re
from importlib.metadata import entry_points
from pathlib import Path

from agentkit import agentkit_home
from agentkit.sdk.decision import AnyConsumer, Consumer, State


def ak_consumers() -> list[AnyConsumer]:
    """Declare one for each file. A mistake in a file costs only that consumer."""
    folder = Path(agentkit_home(), "consumers")
    files = [
        file
        for file in (sorted(folder.iterdir()) if folder.is_dir() else ())
        if file.suffix.lower() in (".yaml", ".yml") and not file.name.startswith(".")
    ]
    if not files:
        return []
    # Most users have no such file, and need not wait for a YAML parser.
    from agentkit import DEFAULT_CONSUMERS
    from agentkit_consumer_files.definition import DefinitionError, read_consumer

    # A file may neither inherit the consent that another consumer has, nor knock that one out.
    taken = {*DEFAULT_CONSUMERS, *entry_points(group="agentkit.consumers").names}
    consumers = []
    for file in files:
        if not re.fullmatch(r"(?=.{1,64}$)[a-z][a-z0-9]*(-[a-z0-9]+)*", file.stem):
            why = "its name should be lower-case words joined by hyphens"
            consumers.append(_unusable(file.name, f"{file}: {why}."))
        elif file.stem in taken:
            consumers.append(_unusable(file.name, f"{file}: another consumer has that name."))
        else:
            try:
                consumers.append(read_consumer(file))
            except DefinitionError as error:
                consumers.append(_unusable(file.stem, f"{file}:{error.line}: {error.problem}."))
        taken.add(file.stem)
    return consumers


def _unusable(name: str, problem: str) -> AnyConsumer:
    return Consumer(
        name=name,
        description=problem,
        problem=problem,
        state=State,
        questions=lambda _: {},
        example_state={},
        example_legacy={},
    )
