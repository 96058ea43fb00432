"""Scores, ablation studies and their reports."""

from flowseg.studies.ablation import ablate
from flowseg.studies.findings import Findings
from flowseg.studies.label_maps import score
from flowseg.studies.study import Study, load_study

__all__ = ["Findings", "Study", "ablate", "load_study", "score"]
