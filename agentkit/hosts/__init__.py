"""The built-in hosts. Like any host plugin, they stand on the SDK alone."""
