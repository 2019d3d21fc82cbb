"""The terms that bayesmix and every peer are held to."""

ACCURACY = 0.001  # in log-likelihood, from the optimum
STARTS = 10
CHAINS = 4
DRAWS = 1000
SEED = 1
SAMPLER_SEEDS = range(1, 11)  # the smallest ESS of one run can be a third of another's
SAMPLER_SECONDS = 4  # after which no further seed is begun
ROUNDS = 3

SIMULATED = {"100,000 × 20": (100_000, 20), "100,000 × 60": (100_000, 60)}
FIT_DATA = ("lsat7", "ecpe", *SIMULATED)

PARAMETERS = {
    "rasch": ["discrimination", "difficulty"],
    "lsm": ["master_share", "p_master", "p_nonmaster"],
}
