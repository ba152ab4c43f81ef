"""The offline evaluation: does a candidate route better than its base, and break nothing?"""

from agentkit.features.improve.evaluation.result import Evaluation, describe_evaluation
from agentkit.features.improve.evaluation.trial import (
    Change,
    Remark,
    Task,
    evaluate,
    evidence_tasks,
    frozen_router,
    read_tasks,
)

__all__ = [
    "Change",
    "Evaluation",
    "Remark",
    "Task",
    "describe_evaluation",
    "evaluate",
    "evidence_tasks",
    "frozen_router",
    "read_tasks",
]
