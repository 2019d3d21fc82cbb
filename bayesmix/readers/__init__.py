"""From files, frames and arrays to responses and tables. Nothing here imports PyMC."""

# The package's lazy `datasets` is looked up as an attribute of this one.
from . import datasets as datasets
