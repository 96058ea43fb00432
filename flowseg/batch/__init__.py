"""Running a pipeline over many pictures, with a folder of results for each."""

from flowseg.batch.segmenting import run_batch
from flowseg.batch.summary import Finished

__all__ = ["Finished", "run_batch"]
