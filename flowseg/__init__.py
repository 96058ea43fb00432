"""Unsupervised image segmentation as a typed, cached graph of stages.

The names in __init__.pyi are imported on first use, so that `flowseg --help` starts at once.
"""

import lazy_loader

from flowseg.base import source  # first, to see the source as it is when it is loaded

__version__ = source.VERSION
# No __all__, with which `from flowseg import *` would need the testing extra.
__getattr__, __dir__, _ = lazy_loader.attach_stub(__name__, __file__)
