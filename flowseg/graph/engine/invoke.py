"""Calling one node, and holding it to its declaration."""

import traceback
from collections.abc import Mapping
from typing import Any

from flowseg.errors import InputError, NodeError
from flowseg.graph.plan import Task
from flowseg.graph.value import Value


def invoke(task: Task, values: Mapping[str, Value], subject: str) -> tuple[Value, ...]:
    """The task's outputs. `subject` names the run's input in messages."""
    node = task.node
    arguments = [values[task.wires[port]] if port in task.wires else None for port in node.ports]

    def failure(cause: str) -> NodeError:
        given = "".join(f"\n  {port} = {values[wired]!r}" for port, wired in task.wires.items())
        headline, _, details = cause.partition("\n")
        details = f"{given}\n{details}" if details else ""
        return NodeError(f'{subject}: node "{task.label}" ({node.name}) {headline}{details}')

    try:
        settings = task.settings if node.built_in else task.fresh_settings()
        returned = node.function(*arguments, **settings)
    except Exception as error:
        if node.built_in and isinstance(error, InputError):
            raise failure(f"cannot run: {error}") from None
        raise failure(f"raised {type(error).__name__}.\n{users_traceback(error)}") from error
    try:
        return as_declared(task, returned, check_laws=not node.built_in)
    except InputError as error:
        raise failure(f"returned something other than it declared.\n{error}") from None


def as_declared(task: Task, returned: Any, check_laws: bool) -> tuple[Value, ...]:
    """What a node returned, as a tuple. Raises InputError if it is not what it declared."""
    parts = (returned,) if "" in task.node.outputs else returned
    if not isinstance(parts, tuple) or len(parts) != len(task.gives):
        names = ", ".join(task.node.outputs)
        raise InputError(f"It declares the outputs {names}, but gave {type(returned).__name__}.")
    for part, kind in zip(parts, task.gives.values()):
        if not isinstance(part, kind):
            raise InputError(f"It declares {kind.__name__}, but gave {type(part).__name__}.")
        if check_laws:
            part.check()
    return tuple(parts)


def users_traceback(error: BaseException) -> str:
    """The traceback from the frame that flowseg called."""
    frames = error.__traceback__.tb_next if error.__traceback__ else None
    return "".join(traceback.format_exception(type(error), error, frames)).rstrip()
