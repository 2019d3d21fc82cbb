"""Counts of people for every pair of items."""

import numpy as np

_CHUNK = 4096
_SPARSE = 0.05


def cross_products(
    flags: np.ndarray, counts: np.ndarray, others: np.ndarray | None = None
) -> np.ndarray:
    """The number of people with both of each pair of flags, or with a flag and one of `others`."""
    others = flags if others is None else others
    if flags.shape[1] > 100 and others[:_CHUNK].mean() < _SPARSE:
        from scipy.sparse import csr_array  # Slow to import, and seldom needed.

        return (csr_array(flags).T @ (csr_array(others) * counts[:, None].astype(float))).toarray()
    total = np.zeros((flags.shape[1],) * 2)
    for at in range(0, len(flags), _CHUNK):
        weights = counts[at : at + _CHUNK]
        # Single precision is exact for whole numbers up to 16 million, and twice as fast.
        chunk = flags[at : at + _CHUNK].astype(np.float32 if weights.sum() < 2**24 else float)
        second = chunk if others is flags else others[at : at + _CHUNK].astype(chunk.dtype)
        if (weights != 1).any():
            second = second * weights.astype(chunk.dtype)[:, None]
        total += chunk.T @ second
    return total
