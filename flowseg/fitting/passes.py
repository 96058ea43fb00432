"""The two kinds of run in a fit: over each picture, and once over what they gave."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from flowseg.errors import InputError
from flowseg.graph.engine.executor import Executor, Input, Outcome
from flowseg.graph.plan import Plan
from flowseg.jobs.cases import Case
from flowseg.jobs.job import Job
from flowseg.jobs.runner import Runner
from flowseg.jobs.sources import Sources
from flowseg.values import Value


@dataclass
class _SamplingJob(Job[dict[str, Any]]):
    plan: Plan
    share: float

    @property
    def weight(self) -> float:
        return self.share

    def product(self, case: Case, outcome: Outcome) -> dict[str, Any]:
        return outcome.values


@dataclass
class Passes:
    runner: Runner
    errors: dict[str, str] = field(default_factory=dict)
    """By the name of each picture that has failed in any pass."""

    def over(
        self, sources: Sources, plan: Plan, description: str = "Sampling", weight: float = 1
    ) -> Iterator[tuple[Case, dict[str, Any]]]:
        """Each picture that does not fail, with what the plan wants of it. `weight` is a Job's."""
        with self.runner.run(_SamplingJob(plan, weight), sources, description) as results:
            for done in results:
                if done.product is None:
                    self.errors[done.case.name] = str(done.error)
                else:
                    yield done.case, done.product

    def once(self, plan: Plan, pooled: Mapping[str, Value], *, is_observed: bool = True) -> Any:
        """The plan's "classifier"."""
        observer = self.runner.observer if is_observed else None
        inputs = {name: _as_input(value) for name, value in pooled.items()}
        outcome = Executor(observer=observer, cancel=self.runner.cancel).run(plan, inputs)
        return outcome.values["classifier"]

    def failure(self) -> InputError:
        """For when no picture is left."""
        return InputError("\n".join(self.errors.values()))


def _as_input(value: Value) -> Input:
    return Input("the pooled pictures", lambda: value, lambda: None)
