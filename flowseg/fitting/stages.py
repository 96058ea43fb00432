"""Which of a pipeline's stages run for each picture, and which run once."""

from flowseg.errors import UsageError
from flowseg.graph.plan import Plan
from flowseg.graph.spec import Spec, owner
from flowseg.values import Features, Labels, Mixture, Samples


def decision(spec: Spec) -> tuple[str, str]:
    """The sources of the features and the mixture from which the labels are first made."""
    step = spec.steps.get(owner(spec.outputs.get("labels", "")))
    while step:
        taken = spec.typed(step.wires.values())
        features, mixture, labels = (
            next((source for source in taken if issubclass(taken[source], kind)), "")
            for kind in (Features, Mixture, Labels)
        )
        if features and mixture:
            return features, mixture
        step = spec.steps.get(owner(labels))
    raise UsageError(
        "Only a pipeline whose labels come from a Mixture can be fitted, such as colours."
    )


def after_sampling(plan: Plan) -> tuple[Plan, list[str]]:
    """The stages after the first Samples, as a plan that takes those samples as its inputs."""
    tasks, sampled = {}, []
    for name, task in plan.tasks.items():
        if all(owner(source) in tasks or source in sampled for source in task.wires.values()):
            tasks[name] = task
        elif list(task.gives.items()) == [(name, Samples)]:
            sampled.append(name)
    if owner(plan.wanted["mixture"]) not in tasks:
        raise UsageError("To be fitted, a Mixture must see the picture only through Samples.")
    return Plan(dict.fromkeys(sampled, Samples), tasks, plan.wanted), sampled
