"""The one way off this machine: see `agentkit.outbound.gate`."""
