"""Many plans as one, in which a stage that they share appears once."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from flowseg.graph.plan import Plan, Task
from flowseg.graph.spec import owner
from flowseg.graph.value import Value


class MergedPlan:
    def __init__(self) -> None:
        self.inputs: dict[str, type[Value]] = {}
        self.tasks: dict[str, Task] = {}
        self._names: dict[Any, str] = {}
        self._uses = Counter[str]()

    def add(self, plan: Plan) -> dict[str, str]:
        """Add a plan. Returns what each of its nodes and sources is called here."""
        self.inputs |= plan.inputs
        renamed = {name: name for name in plan.inputs}
        for task in plan.tasks.values():
            wires = {port: renamed[source] for port, source in task.wires.items()}
            identity = task.node, json.dumps(task.settings_json), tuple(wires.items())
            if identity not in self._names:
                self._uses[task.name] += 1
                name = self._names[identity] = f"{task.name} #{self._uses[task.name]}"
                gives = {
                    name + out.removeprefix(task.name): kind for out, kind in task.gives.items()
                }
                self.tasks[name] = replace(task, name=name, wires=wires, gives=gives)
            shared = self.tasks[self._names[identity]]
            renamed |= {task.name: shared.name} | dict(zip(task.gives, shared.gives))
        return renamed

    def plan_for(self, wanted: Sequence[str]) -> Plan:
        """With only the tasks that these sources need."""
        needed = set(map(owner, wanted))
        for task in reversed(self.tasks.values()):
            if task.name in needed:
                needed.update(task.feeders)
        tasks = {name: task for name, task in self.tasks.items() if name in needed}
        return Plan(self.inputs, tasks, {source: source for source in wanted})
