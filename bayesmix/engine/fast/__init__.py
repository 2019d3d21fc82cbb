"""Compiled code, and every use of a private interface of nutpie, PyTensor or numba."""
