"""A Spec as a pipeline file would hold it."""

import io
from typing import Any

from ruamel import yaml
from ruamel.yaml.representer import SafeRepresenter

from flowseg.graph.language.document import MAX_BYTES
from flowseg.graph.plan import Plan
from flowseg.graph.spec import Spec

FORMAT = 1


def as_data(spec: Spec, plan: Plan | None = None) -> dict[str, Any]:
    """With a plan, only its nodes, and with every setting, so that no new default changes them."""
    nodes = {}
    for name in plan.tasks if plan else spec.steps:
        step = spec.steps[name]
        entry: dict[str, Any] = {"use": step.node and step.node.name}
        if step.wires:
            entry["in"] = dict(step.wires)
        if plan:
            entry["with"] = plan.tasks[name].settings_json
        elif step.settings:
            entry["with"] = dict(step.settings)
        nodes[name] = entry
    data: dict[str, Any] = {"format": FORMAT}
    if spec.description:
        data["description"] = spec.description
    data["inputs"] = {
        name: kind and kind.__name__ + "?" * (name in spec.optional)
        for name, kind in spec.inputs.items()
    }
    return data | {"nodes": nodes, "outputs": dict(spec.outputs)}


class _Representer(SafeRepresenter):
    def represent_scalar(self, tag: Any, value: Any, style: Any = None, anchor: Any = None) -> Any:
        # Only double quotes keep line breaks such as U+0085, or a leading colon within brackets.
        is_plain = value.isprintable() and not value.startswith((":", "?"))
        return super().represent_scalar(tag, value, style if is_plain else '"', anchor)


def dump(data: Any, flow: bool | None = None) -> str:
    writer, text = yaml.YAML(typ="safe", pure=True), io.StringIO()
    writer.width, writer.default_flow_style = MAX_BYTES, flow
    writer.Representer = _Representer
    writer.representer.sort_base_mapping_type_on_output = False
    writer.representer.ignore_aliases = lambda _: True
    writer.dump(data, text)
    return text.getvalue()


def in_one_line(data: Any) -> str:
    return dump({"it": data}, flow=True).removeprefix("{it: ").removesuffix("}\n")
