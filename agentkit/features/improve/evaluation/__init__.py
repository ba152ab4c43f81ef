"""The offline evaluation: does a candidate route better than its base, and break nothing?"""

from agentkit.features.improve.evaluation.inputs import (
    Change,
    Remark,
    Task,
    evidence_tasks,
    read_tasks,
)
from agentkit.features.improve.evaluation.result import Evaluation
from agentkit.features.improve.evaluation.run import evaluate

__all__ = ["Change", "Evaluation", "Remark", "Task", "evaluate", "evidence_tasks", "read_tasks"]
