"""Skills on disk: their files, names, roots and catalog."""
