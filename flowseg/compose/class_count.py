"""Telling a pipeline how many classes to give, by what its nodes declare."""

from numbers import Integral
from typing import Any

from flowseg.errors import UsageError
from flowseg.graph.address import Address
from flowseg.graph.settings import Role
from flowseg.graph.spec import Spec, Step, owner
from flowseg.values import Labels, Mixture, Seeds


def settings_for_count(spec: Spec, count: int, name: str) -> dict[str, Any]:
    """By address. The classes are followed back from the labels to the node that first makes them.

    A count elsewhere, such as that of the palette in `regions`, is not the number of the labels.
    """
    if isinstance(count, bool) or not isinstance(count, Integral) or count < 1:
        raise UsageError(f"The number of classes must be a whole number from 1, not {count!r}.")
    settings: dict[str, Any] = {}
    source = owner(spec.outputs.get("labels", ""))
    while (step := spec.steps.get(source)) and step.node:
        counter = step.node.setting_for(Role.CLASS_COUNT)
        if counter:
            settings[str(Address(source, counter))] = count
        if keeper := step.node.setting_for(Role.KEEP_CLASSES):
            settings[str(Address(source, keeper))] = True
        if step.node.keeps_classes and (earlier := _source_of_classes(spec, step)):
            source = owner(earlier)
        elif counter:
            return settings
        else:
            break
    cause = f'its node "{source}" decides that' if step else 'no node of its own makes its "labels"'
    raise UsageError(
        f"{name} cannot be told a number of classes: {cause}. colours, ichimura and regions can."
    )


def _source_of_classes(spec: Spec, step: Step) -> str | None:
    taken = spec.typed(step.wires.values())
    fitting = (s for kind in (Labels, Mixture, Seeds) for s in taken if issubclass(taken[s], kind))
    return next(fitting, None)
