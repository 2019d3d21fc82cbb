"""Plain PyMC models."""
