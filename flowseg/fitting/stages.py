"""Which of a pipeline's stages run for each picture, and which run once."""

from typing import NamedTuple

from flowseg.errors import UsageError
from flowseg.graph.plan import Plan, make_plan
from flowseg.graph.spec import Spec, owner
from flowseg.values import Features, Labels, Lessons, Mixture, Network, Samples


class Decision(NamedTuple):
    """The node that first makes the labels, and the sources from which it does."""

    node: str
    features: str
    classifier: str


def decision(spec: Spec) -> Decision:
    name = owner(spec.outputs.get("labels", ""))
    while step := spec.steps.get(name):
        taken = spec.typed(step.wires.values())
        features, classifier, labels = (
            next((source for source in taken if issubclass(taken[source], kind)), "")
            for kind in (Features, Mixture | Network, Labels)
        )
        if features and classifier:
            return Decision(name, features, classifier)
        name = owner(labels)
    raise UsageError(
        "Only a pipeline whose labels come from a Mixture or a Network can be fitted, "
        "such as colours or taught."
    )


def parted(spec: Spec, classifier: str) -> tuple[Plan, Plan]:
    """The stages up to the first Samples or Lessons; and the rest, which take those as inputs."""
    plan, is_taught = make_plan(spec, {"classifier": classifier}), spec.gives(classifier, Network)
    given, pooled = (Network, Lessons) if is_taught else (Mixture, Samples)
    tasks, sampled = {}, []
    for name, task in plan.tasks.items():
        if all(owner(source) in tasks or source in sampled for source in task.wires.values()):
            tasks[name] = task
        elif list(task.gives.items()) == [(name, pooled)]:
            sampled.append(name)
    if owner(classifier) not in tasks:
        raise UsageError(
            f"To be fitted, a {given.__name__} must see the picture only through {pooled.__name__}."
        )
    sampling = make_plan(spec, {source: source for source in sampled})
    return sampling, Plan(dict.fromkeys(sampled, pooled), tasks, plan.wanted)
