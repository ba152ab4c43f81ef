"""`python -m agentkit` is `ak`."""

from agentkit.cli.entry import main

main()
