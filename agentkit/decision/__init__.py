"""Shadow decisions: what a model would have decided, beside what the rules decided."""
