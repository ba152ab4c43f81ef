"""From an intent to a Skill."""
