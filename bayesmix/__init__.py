"""Is a skill a continuum (Rasch) or all-or-none (Latent State Mastery)?"""

import lazy_loader

from .caches import find_room

__version__ = "0.3.0"

find_room()

# PyMC takes seconds to import, so each public name loads on first use; see __init__.pyi.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
