"""The one way off this machine: see `agentkit.core.outbound.gate`."""
