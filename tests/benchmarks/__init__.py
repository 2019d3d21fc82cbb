"""Side-by-side speed of bayesmix and its peers: `python -m tests.benchmarks --help`."""
