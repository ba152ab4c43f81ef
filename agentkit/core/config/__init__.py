"""Preferences, consent, credentials, feature switches and registered projects."""
