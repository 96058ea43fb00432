"""Every number of every built-in node has a useful range, which sliders and searches can trust."""

import numpy as np
import pytest

import flowseg
from flowseg.compose.catalogue import BUILT_IN, known_nodes
from flowseg.graph.settings import numbers_in
from flowseg.values import Model
from tests.helpers import coffee, marked

NODES = {name: node for name, node in known_nodes().items() if node.built_in}


def lies_within(value, useful):
    return value is None or useful.low <= np.min(value) <= np.max(value) <= useful.high


@pytest.mark.parametrize("name", NODES)
def test_each_number_has_a_legal_range_around_its_default(name):
    node = NODES[name]
    schemas = node.settings_model.model_json_schema()["properties"]
    assert set(node.useful) == {key for key, schema in schemas.items() if list(numbers_in(schema))}
    node.check_useful_ranges()
    for key, useful in node.useful.items():
        assert node.defaults[key] is ... or lies_within(node.defaults[key], useful), key


@pytest.mark.parametrize("name", marked(BUILT_IN))
def test_a_pipeline_lies_within_its_ranges_and_runs_at_both_ends_of_each(name):
    pipeline, memory = flowseg.load(name), flowseg.MemoryCache()
    inputs = {"image": coffee(8)}
    if "depth" in pipeline.spec.inputs:
        inputs = {"depth": 900 + 2.0 * np.abs(np.indices((50, 75))[1] - 37.5)}
        pipeline = pipeline.set("points", fx=500)
    if "cube" in pipeline.spec.inputs:
        inputs = {"cube": np.dstack([coffee(8), coffee(8) ** 0.5])}
    if "examples" in pipeline.spec.inputs:
        inputs["examples"] = 1 + (coffee(8)[..., 0] > 150)
    if "model" in pipeline.spec.inputs:
        inputs["model"] = Model.from_colours({"dark": "black", "red": (170, 40, 15)})
    for stage, task in pipeline.plan().tasks.items():
        for key, useful in task.node.useful.items():
            value = task.settings[key]
            assert lies_within(value, useful), f"{stage}.{key}"
            for end in (useful.low, useful.high):
                given = [end] * len(value) if isinstance(value, tuple) else end
                edited = pipeline.set(stage, **{key: given})
                assert edited.run(**inputs, cache=memory)["labels"].shape == (50, 75)
