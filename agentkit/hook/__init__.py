"""The Claude Code prompt hook, and its place in the host's settings."""
