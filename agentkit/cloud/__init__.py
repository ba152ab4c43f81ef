"""Online Skill directories: opt-in discovery, inspection and installation."""
