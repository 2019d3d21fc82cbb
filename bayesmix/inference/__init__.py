"""Compiling a model once, then fitting, sampling and checking it."""
