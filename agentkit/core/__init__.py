"""What every feature stands on. Nothing here knows a feature or a host."""

owns_process = False
"""Whether this process is the `ak` command, and not a program that has imported the library."""
