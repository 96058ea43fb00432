"""Property-based tests for nodes. This needs the `testing` extra, which brings Hypothesis."""

from importlib.util import find_spec

if not find_spec("hypothesis"):
    raise ModuleNotFoundError('This needs Hypothesis. In a clone: pip install ".[testing]"')

from flowseg.testing import laws, strategies
from flowseg.testing.calls import Call, NodeCheckError
from flowseg.testing.checking import check_node
from flowseg.testing.drawn_settings import settings_of
from flowseg.testing.scenes import Scene, scenes
from flowseg.testing.strategies import register, values

__all__ = [
    "Call",
    "NodeCheckError",
    "Scene",
    "check_node",
    "laws",
    "register",
    "scenes",
    "settings_of",
    "strategies",
    "values",
]
