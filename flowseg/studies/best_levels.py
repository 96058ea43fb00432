"""Giving each variant its own best value of one setting, such as where a hierarchy is cut."""

from dataclasses import replace
from typing import Any

import numpy as np

from flowseg.files.journal import Journal
from flowseg.jobs.cases import Cases
from flowseg.jobs.runner import Runner
from flowseg.studies.measuring import measured
from flowseg.studies.ranges import Span, has_setting
from flowseg.studies.study import Study

_STEPS = 8
"""Over the whole range. Then those around the best are quartered."""


def at_best_levels(study: Study, cases: Cases, runner: Runner, journal: Journal) -> Study:
    """The same study, in which each variant has what is best for it on these cases."""
    ranges = study.best_level
    assert ranges is not None
    ((name, known),) = ranges.of.items()
    having = [i for i, each in enumerate(study.variants) if has_setting(each.pipeline.spec, name)]
    merits: dict[int, dict[Any, float]] = {index: {} for index in having}
    """Of each variant, by a share of the span or by a label."""

    def value_at(place: Any) -> Any:
        return known.at(place) if isinstance(known, Span) else place

    def pipeline_at(index: int, place: Any) -> Any:
        return ranges.pipeline({name: value_at(place)}, study.variants[index].pipeline)

    def measure(tries: list[tuple[int, Any]]) -> None:
        pipelines = [pipeline_at(*each) for each in tries]
        lasting = [variant.pipeline for variant in study.variants]
        found = measured(study, pipelines, cases, runner, f"Choosing {name}", journal, lasting)
        objective = found.objective(study.objective_columns)
        for row, (index, place) in enumerate(tries):
            merits[index][place] = np.nan_to_num(objective.mean(row), nan=-np.inf)

    def best_place(index: int) -> Any:
        return max(merits[index], key=merits[index].__getitem__)

    places = np.linspace(0, 1, _STEPS + 1).tolist() if isinstance(known, Span) else list(known)
    measure([(index, place) for index in having for place in places])
    if isinstance(known, Span):
        offsets = np.array([-3, -2, -1, 1, 2, 3]) / (4 * _STEPS)
        nearby = [(index, best_place(index) + offset) for index in having for offset in offsets]
        measure([(index, float(place)) for index, place in nearby if 0 < place < 1])

    variants = list(study.variants)
    for index in having:
        place = best_place(index)
        if len(set(merits[index].values())) == 1:  # the setting does nothing here
            continue
        variants[index] = variants[index]._replace(
            pipeline=pipeline_at(index, place),
            own_level=value_at(place),
            is_at_an_end=isinstance(known, Span) and place in (0, 1),
        )
    return replace(study, variants=variants)
