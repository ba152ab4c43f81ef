"""`python -m agentkit` is `ak`."""

from agentkit.core.cli.program import main

main()
