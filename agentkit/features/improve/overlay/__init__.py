"""Changes to a Skill as values: patches, drafts, the overlay that they compile to, diffs."""
