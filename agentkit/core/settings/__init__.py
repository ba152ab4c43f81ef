"""Editing a host's settings, so that every other byte stays as its owner wrote it."""
