"""Responses, count tables and their readers. Nothing here imports PyMC."""

# The package's lazy `datasets` is looked up as an attribute of this one.
from bayesmix.data import datasets as datasets
