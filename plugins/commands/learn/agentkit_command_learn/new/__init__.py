"""`ak skills learn --new`: Skills for what the user keeps asking for."""
