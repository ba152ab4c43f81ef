"""What keeps the Skills of a catalog from loading, being listed or being chosen."""

from agentkit.doctor.diagnosis import Diagnosis, diagnose
from agentkit.doctor.problems import Problem

__all__ = ["Diagnosis", "Problem", "diagnose"]
