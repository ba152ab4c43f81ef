"""Personal kits: the overlays and forks that a user keeps, and installing them for the host."""
