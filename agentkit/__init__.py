"""Route requests to Agent Skills, improve Skills, and compare decisions in shadow."""

__version__ = "0.1.0"
