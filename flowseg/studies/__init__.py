"""Scores, ablation studies, tuning, and their reports."""

from flowseg.studies.ablation import ablate
from flowseg.studies.evaluation import evaluate
from flowseg.studies.findings import Findings
from flowseg.studies.label_maps import score
from flowseg.studies.study import Study, load_study
from flowseg.studies.tuning import tune

__all__ = ["Findings", "Study", "ablate", "evaluate", "load_study", "score", "tune"]
