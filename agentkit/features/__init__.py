"""The built-in features: plugins on the same hooks as anyone else's."""
