"""Populations with a known π*: a space, its cell shares, the model and the sample size."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

import bayesmix as bm
from bayesmix.data.tally import Space, Tally, as_tally

from .designs import lsm_c, rasch_a, rasch_b


@dataclass(frozen=True)
class Design:
    name: str
    space: Space
    shares: np.ndarray
    model: bm.Component
    size: int

    def tally(self, counts):
        return Tally(self.space.cells, np.asarray(counts, dtype=float))


def contaminated(weight=0.15):
    """Design B, with some people put on three patterns that it makes rare."""
    shares = (1 - weight) * rasch_b(5).cell_shares()
    shares[[0b00111, 0b01010, 0b10001]] += weight / 3
    return shares


def _table(name, counts, model, size):
    tally = as_tally(bm.read_table(counts))
    return Design(name, tally.space, tally.counts / tally.n_people, model, size)


def _dif(odds_ratio):
    """Two groups, right or wrong, and six levels of ability."""
    levels = np.array([0.1, 0.15, 0.25, 0.25, 0.15, 0.1])
    right = expit(np.linspace(-1.5, 1.5, 6) + np.log(odds_ratio) * np.array([[-0.5], [0.5]]))
    return np.stack([1 - right, right], axis=1) * levels


def _mobility(size, diagonal, association):
    scores = np.arange(size) - (size - 1) / 2
    margins = np.outer(np.linspace(1, 2, size), np.linspace(2, 1, size))
    return margins * (1 + diagonal * np.eye(size)) * np.exp(association * np.outer(scores, scores))


def designs():
    b, c, items = rasch_b(5).cell_shares(), lsm_c(5).cell_shares(), rasch_b(5).space
    no_dif = bm.LogLinear([["row", "layer"], ["column", "layer"]])
    return [
        *(Design("B, Rasch", items, b, bm.Rasch(), n) for n in (1200, 12000)),
        *(
            Design("B + 15% on three patterns", items, contaminated(), bm.Rasch(), n)
            for n in (1200, 12000)
        ),
        Design("B + 20% uniform", items, 0.8 * b + 0.2 / 32, bm.Rasch(), 1200),
        *(Design("C, Rasch", items, c, bm.Rasch(), n) for n in (300, 1200, 12000)),
        Design("B, LSM", items, b, bm.LSM(), 1200),
        Design("A, Rasch", items, rasch_a(5).cell_shares(), bm.Rasch(), 300),
        _table("No DIF", _dif(1.0), no_dif, 1200),
        _table("DIF, odds ratio 1.9", _dif(1.9), no_dif, 1200),
        _table("Quasi-independence, true", _mobility(5, 2, 0), bm.QuasiIndependence(), 1200),
        _table("Quasi-independence, false", _mobility(5, 2, 0.15), bm.QuasiIndependence(), 1200),
        _table("Independence, true", _mobility(4, 0, 0), bm.Independence(), 600),
        _table("Independence, false", _mobility(4, 0, 0.3), bm.Independence(), 600),
    ]
