"""The offline evaluation: does a candidate route better than its base, and break nothing?"""

from agentkit.evolution.evaluation.inputs import Change, Remark, Task, evidence_tasks, read_tasks
from agentkit.evolution.evaluation.result import Evaluation
from agentkit.evolution.evaluation.run import evaluate

__all__ = ["Change", "Evaluation", "Remark", "Task", "evaluate", "evidence_tasks", "read_tasks"]
