"""The populations of the studies. A and C are Alvord and Macready's own."""

import numpy as np

import bayesmix as bm


def rasch(discrimination, difficulty, **options):
    params = {"discrimination": discrimination, "difficulty": difficulty}
    return bm.Population(bm.Rasch(), params, **options)


def lsm(p_nonmaster, p_master, **options):
    params = {"master_share": 0.5, "p_nonmaster": p_nonmaster, "p_master": p_master}
    return bm.Population(bm.LSM(), params, **options)


def two_pl(discrimination, difficulty):
    return bm.Population(bm.TwoPL(), {"discrimination": discrimination, "difficulty": difficulty})


def rasch_b(n_items, **options):
    return rasch(1.5, np.linspace(-0.9, 0.9, n_items), **options)


def lsm_c(n_items, **options):
    return lsm(np.linspace(0.25, 0.17, n_items), np.linspace(0.87, 0.91, n_items), **options)


def lsm_d(n_items, **options):
    return lsm(np.linspace(0.40, 0.25, n_items), np.linspace(0.70, 0.80, n_items), **options)


def rasch_a(n_items, **options):
    return rasch(0.85, np.linspace(-0.9, 0.9, n_items), **options)
