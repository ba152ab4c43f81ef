"""Settings: the config files, consent, credentials, switches and registered projects."""
