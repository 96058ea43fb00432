"""Unsupervised image segmentation as a typed, cached graph of stages.

Names are imported on first use, so that `flowseg --help` starts at once.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from flowseg import source as source  # first, to see the source as it is when it is loaded

if TYPE_CHECKING:
    from flowseg.batch import fit as fit
    from flowseg.batch import run_batch as run_batch
    from flowseg.graph.cache import Cache as Cache
    from flowseg.graph.node import node as node
    from flowseg.graph.plugins import load_plugin as load_plugin
    from flowseg.pipeline import Pipeline as Pipeline
    from flowseg.pipeline import Result as Result
    from flowseg.pipeline import load as load
    from flowseg.studies import ablate as ablate
    from flowseg.studies import load_study as load_study
    from flowseg.studies import score as score

__version__ = "0.1.0"

_HOMES = {
    "Cache": "graph.cache",
    "Pipeline": "pipeline",
    "Result": "pipeline",
    "ablate": "studies",
    "load_study": "studies",
    "score": "studies",
    "fit": "batch",
    "load": "pipeline",
    "load_plugin": "graph.plugins",
    "node": "graph.node",
    "run_batch": "batch",
}


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f"flowseg.{_HOMES[name]}"), name)
    if name in ("errors", "files", "nodes", "testing", "toolkit", "values"):
        return import_module(f"flowseg.{name}")
    raise AttributeError(f"module 'flowseg' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*globals(), *_HOMES]
