"""Running a pipeline over files, with a folder of results for each."""

from flowseg.batch.fitting import Fitted, fit
from flowseg.batch.run import run_batch
from flowseg.batch.summary import Finished

__all__ = ["Finished", "Fitted", "fit", "run_batch"]
