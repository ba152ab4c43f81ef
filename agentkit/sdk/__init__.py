"""What plugins build on: one module for each kind of declaration."""
