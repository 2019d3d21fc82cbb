"""The built-in models of count tables."""
