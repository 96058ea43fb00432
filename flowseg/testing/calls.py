"""One call of a node under test."""

import copy
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
from hypothesis.errors import UnsatisfiedAssumption

from flowseg.errors import InputError, LawError
from flowseg.graph.engine.invoke import as_declared
from flowseg.graph.node import AnyNode
from flowseg.graph.plan import Task
from flowseg.values import Value

V = TypeVar("V", bound=Value)


class NodeCheckError(AssertionError):
    """A node failed the check or law named `check`. `call` has the inputs and settings."""

    def __init__(self, node: AnyNode, check: str, detail: str, call: "Call | None" = None) -> None:
        super().__init__(f"{node.name} fails {check}: {detail}")
        self.check, self.call = check, call


@dataclass(frozen=True)
class Call:
    """A node with its inputs and settings. A law is a function that asserts something of one."""

    node: AnyNode
    inputs: Mapping[str, Value | None]
    settings: Mapping[str, Any]
    function: Any = field(default=None, repr=False)
    """In place of the node's own."""

    def again(self, **inputs: Value) -> "Call":
        """A fresh call, with any of the inputs replaced."""
        return replace(self, inputs={**self.inputs, **inputs})

    def first(self, kind: type[V]) -> tuple[str, V]:
        """The name and value of the first input of a type."""
        for name, value in self.inputs.items():
            if isinstance(value, kind):
                return name, value
        raise AssertionError(f"it has no {kind.__name__} input")

    @property
    def output(self) -> Any:
        """The first output."""
        return self.outputs[0]

    @cached_property
    def outputs(self) -> tuple[Value, ...]:
        """All outputs, of the declared types and true to their laws.

        Raising InputError is how a node declines an input, so that example is set aside.
        """
        node = self.node
        try:
            returned = self._called_on(self.inputs)
        except LawError as error:
            raise NodeCheckError(node, "laws", str(error)) from error
        except InputError:
            raise UnsatisfiedAssumption from None
        except Exception as error:
            check = "untouched_inputs" if self._runs_on_writable_inputs() else "running"
            raise NodeCheckError(node, check, f"it raised {error!r}") from error
        bound = {
            port.variable: type(self.inputs[name])
            for name, port in reversed(node.ports.items())
            if port.variable and not port.optional
        }
        gives: Any = {
            name: bound.get(out.variable or "", out.type) for name, out in node.outputs.items()
        }
        try:
            return as_declared(Task("", node, {}, {}, gives), returned, check_laws=True)
        except InputError as error:
            check = "laws" if isinstance(error, LawError) else "declared_types"
            raise NodeCheckError(node, check, str(error)) from None

    def _called_on(self, inputs: Mapping[str, Value | None]) -> Any:
        function = self.function or self.node.function
        return function(*(inputs[port] for port in self.node.ports), **self.settings)

    def _runs_on_writable_inputs(self) -> bool:
        """Whether it failed only because its inputs are locked."""
        inputs = copy.deepcopy(dict(self.inputs))
        for array in arrays_in(inputs):
            array.flags.writeable = True
        with suppress(Exception):
            self._called_on(inputs)
            return True
        return False


def arrays_in(content: Any) -> Iterator[Any]:
    content = content.contents() if isinstance(content, Value) else content
    if isinstance(content, dict | tuple):
        for part in content.values() if isinstance(content, dict) else content:
            yield from arrays_in(part)
    elif isinstance(content, np.ndarray | np.generic | float):
        yield np.asarray(content)
