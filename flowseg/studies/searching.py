"""The search itself, on Optuna. It sees only the pictures for choosing."""

import logging
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import optuna
from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)

from flowseg.errors import InputError, PipelineError
from flowseg.files.journal import Journal
from flowseg.graph.address import Address
from flowseg.jobs.cases import Cases
from flowseg.jobs.runner import Runner
from flowseg.pipeline import Pipeline
from flowseg.studies.measuring import measured
from flowseg.studies.ranges import Ranges, Span, has_setting
from flowseg.studies.search_history import History, Trial
from flowseg.studies.study import Study

_ROUND = 10
"""So many trials run as one graph, sharing stages. It is fixed, so that workers change nothing."""


def search(
    study: Study, cases: Cases, runner: Runner, journal: Journal, tell: Callable[[History], None]
) -> History:
    """The same seed asks for the same trials, so a run resumes by finding them in the journal."""
    ranges, plan = study.search, study.file
    assert ranges is not None
    space = {name: _distribution(known) for name, known in ranges.of.items()}
    first = measured(study, [ranges.base], cases, runner, "Baseline", journal)
    if first.failed.all():
        raise InputError(f"The baseline fails on every picture:\n{next(iter(first.errors))}")
    is_usable = ~first.failed[0]
    objective = first.objective(study.objective_columns, is_usable).mean(0)
    if np.isnan(objective):
        raise InputError("The objective is undefined on the pictures for choosing.")
    start = _as_it_is(ranges)
    trials = [Trial(start, objective, first.means(0))]

    with _quietly():
        optimiser = optuna.create_study(sampler=_sampler(study), direction="maximize")
        if _lies_within(start, ranges):
            optimiser.add_trial(
                optuna.trial.create_trial(params=start, distributions=space, value=objective)
            )
        while (count := min(_ROUND, plan.trials + 1 - len(trials))) > 0:
            asked = [optimiser.ask(space) for _ in range(count)]
            choices = [_rounded(each.params, ranges) for each in asked]
            title = f"Trials {len(trials)} to {len(trials) + count - 1} of {plan.trials}"
            tried = list(_tried(choices, study, cases, runner, journal, title, is_usable))
            trials += tried
            worst = np.nanmin([trial.objective for trial in trials])  # so that failures are avoided
            for each, trial in zip(asked, tried):
                optimiser.tell(each, float(worst if trial.error else trial.objective))
            tell(History(trials, {}))
        return History(trials, _importances(optimiser))


def _tried(
    choices: list[dict[str, Any]],
    study: Study,
    cases: Cases,
    runner: Runner,
    journal: Journal,
    title: str,
    is_usable: Any,
) -> Iterator[Trial]:
    assert study.search is not None
    built: list[Pipeline | str] = []
    for chosen in choices:
        try:
            built.append(study.search.pipeline(chosen))
        except PipelineError as error:
            built.append(str(error))
    sound = [each for each in built if isinstance(each, Pipeline)]
    if sound:
        found = measured(study, sound, cases, runner, title, journal, lasting=[study.search.base])
        objective = found.objective(study.objective_columns, is_usable)
    rows = iter(range(len(sound)))
    for chosen, each in zip(choices, built):
        if isinstance(each, str):
            yield Trial(chosen, np.nan, [], each)
        elif np.isnan(merit := objective.mean(row := next(rows))):
            yield Trial(
                chosen, np.nan, [], found.first_errors.get(row, "its objective is undefined.")
            )
        else:
            yield Trial(chosen, merit, found.means(row, is_usable))


def _sampler(study: Study) -> optuna.samplers.BaseSampler:
    if study.file.sampler == "cma":
        return optuna.samplers.CmaEsSampler(
            seed=study.file.seed, popsize=_ROUND, warn_independent_sampling=False
        )
    return optuna.samplers.TPESampler(seed=study.file.seed, multivariate=True, constant_liar=True)


def _distribution(known: Any) -> BaseDistribution:
    if not isinstance(known, Span):
        return CategoricalDistribution(list(known))
    useful = known.useful
    if known.is_whole:
        return IntDistribution(int(useful.low), int(useful.high), log=useful.log)
    return FloatDistribution(useful.low, useful.high, log=useful.log)


def _rounded(chosen: dict[str, Any], ranges: Ranges) -> dict[str, Any]:
    return {
        name: known.rounded(chosen[name]) if isinstance(known, Span) else chosen[name]
        for name, known in ranges.of.items()
    }


def _as_it_is(ranges: Ranges) -> dict[str, Any]:
    """The baseline's own choices, or None where it has none of those listed."""
    base, chosen = ranges.base, dict[str, Any].fromkeys(ranges.of)
    for name, known in ranges.of.items():
        if not isinstance(known, Span):
            labels = (x for x in known if ranges.pipeline({name: x}).plan() == base.plan())
            chosen[name] = next(labels, None)
        elif has_setting(base.spec, name):
            node, key = Address.parse(name)
            step = base.spec.steps[node]
            chosen[name] = step.node and step.node.validate(step.settings)[key]
    return chosen


def _lies_within(chosen: dict[str, Any], ranges: Ranges) -> bool:
    spans = {name: known.useful for name, known in ranges.of.items() if isinstance(known, Span)}
    return None not in chosen.values() and all(
        useful.low <= chosen[name] <= useful.high for name, useful in spans.items()
    )


def _importances(optimiser: optuna.Study) -> dict[str, float]:
    """Shares of 1, by PED-ANOVA: how closely the best trials gather in each setting."""
    if len({trial.value for trial in optimiser.trials}) < _ROUND // 2:
        return {}
    evaluator = optuna.importance.PedAnovaImportanceEvaluator(target_quantile=0.2)
    return dict(optuna.importance.get_param_importances(optimiser, evaluator=evaluator))


@contextmanager
def _quietly() -> Iterator[None]:
    logger = logging.getLogger("optuna")
    before = optuna.logging.get_verbosity()
    logger.setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", optuna.exceptions.ExperimentalWarning)
            yield
    finally:
        logger.setLevel(before)
