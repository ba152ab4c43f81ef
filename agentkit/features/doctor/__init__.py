"""What keeps the Skills of a catalog from loading, being listed or being chosen."""

from typing import TYPE_CHECKING

from agentkit.core import exports
from agentkit.sdk.commands import Command

if TYPE_CHECKING:
    from agentkit.features.doctor.calls import callers_of
    from agentkit.features.doctor.case_formats import read_shipped_cases
    from agentkit.features.doctor.changes import (
        Category,
        Finding,
        changed_files,
        describe_findings,
        document_of,
        missing_references,
        readable,
        review,
        section,
    )
    from agentkit.features.doctor.grants import PermissionChange, permission_delta
    from agentkit.features.doctor.hazards import vet_skill
    from agentkit.features.doctor.instructions import instruction_rules
    from agentkit.features.doctor.wording import own_tasks
else:
    __getattr__ = exports(__name__)


def ak_commands() -> list[Command]:
    return [
        Command(
            "skills doctor",
            "Find what keeps Skills from triggering.",
            f"{__name__}.commands:doctor",
        ),
    ]
