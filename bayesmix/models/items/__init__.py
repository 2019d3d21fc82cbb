"""The built-in models of answers."""
