"""Every built-in node, as __init__.pyi lists them. Each is imported when it is first used.

Each family's folder holds its stages, with their helpers and kernels.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
