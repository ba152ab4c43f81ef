"""The offline evaluation: does a candidate route better than its base, and break nothing?"""

from typing import TYPE_CHECKING

from agentkit.core.lazy import exports

if TYPE_CHECKING:
    from agentkit.features.improve.evaluation.result import Evaluation, Task, describe_evaluation
    from agentkit.features.improve.evaluation.trial import (
        Change,
        Remark,
        evaluate,
        evidence_tasks,
        frozen_router,
        read_tasks,
    )
else:
    __getattr__ = exports(
        __name__,
        {
            "result": "Evaluation Task describe_evaluation",
            "trial": "Change Remark evaluate evidence_tasks frozen_router read_tasks",
        },
    )
