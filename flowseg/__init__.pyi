from . import editor as editor
from . import errors as errors
from . import files as files
from . import nodes as nodes
from . import testing as testing
from . import toolkit as toolkit
from . import values as values
from .batch import run_batch as run_batch
from .compose.catalogue import load_plugin as load_plugin
from .compose.catalogue import node as node
from .draft import Draft as Draft
from .fitting import fit as fit
from .graph.caching.disk import Cache as Cache
from .graph.caching.memory import MemoryCache as MemoryCache
from .graph.engine.observing import Observer as Observer
from .graph.engine.observing import note as note
from .graph.settings import Role as Role
from .graph.settings import Useful as Useful
from .pipeline import Pipeline as Pipeline
from .pipeline import Result as Result
from .pipeline import load as load
from .studies import ablate as ablate
from .studies import evaluate as evaluate
from .studies import load_study as load_study
from .studies import score as score
from .studies import tune as tune

__version__: str
