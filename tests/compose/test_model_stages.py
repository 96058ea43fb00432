"""What a model leaves out goes by declarations, and by the one documented name."""

import json
from typing import Annotated

import numpy as np
import pytest

import flowseg
from flowseg import Role, nodes, toolkit
from flowseg.values import Features, Image, Lab, Samples
from tests.helpers import BLUE, RED, coffee, segment, stripes


def smooth(features: Lab) -> Lab:
    return features.with_data(toolkit.blur(features.data, 1, features.mask))


def halve(features: Lab) -> Lab:
    return features.with_planes(lambda planes: planes[..., ::2, ::2])


def stages_of(pipeline):
    model = flowseg.fit(pipeline, stripes(RED, BLUE)).model
    assert segment("apply-model", stripes(RED, BLUE), model=model).shape == (20, 24)
    return list(json.loads(model.features)["nodes"])


@pytest.mark.parametrize(
    ("function", "declared", "is_recorded"),
    [(smooth, {}, True), (smooth, {"prefilter": True}, False), (halve, {"resizes": True}, False)],
)
def test_a_users_node_under_any_name(function, declared, is_recorded):
    pipeline = flowseg.load("kotera").add(
        "mine", flowseg.node(function, **declared), features="lab"
    )
    stages = stages_of(pipeline.set("prefilter", features="mine"))
    assert stages == (["lab", "mine"] if is_recorded else ["lab"])


def test_a_node_named_prefilter_needs_no_declaration():
    assert stages_of(flowseg.load("kotera").swap("prefilter", flowseg.node(smooth))) == ["lab"]


def test_a_resizer_that_cannot_be_skipped_stays():
    @flowseg.node(resizes=True)
    def to_grid(image: Image) -> Lab:
        return toolkit.lab_of(image)

    assert stages_of(flowseg.load("kotera").swap("lab", to_grid)) == ["lab"]


def test_samples_are_pooled_in_cells_of_the_declared_width():
    @flowseg.node
    def coarse(features: Features, *, width: Annotated[float, Role.CELL_WIDTH] = 8) -> Samples:
        return toolkit.cells_of(features, width)

    kotera, pictures = flowseg.load("kotera"), [coffee(4), coffee(5)]
    ours = flowseg.fit(kotera.swap("samples", nodes.tabulate, cell=8), pictures).model
    theirs = flowseg.fit(kotera.swap("samples", coarse), pictures).model
    assert np.array_equal(ours.classifier.means, theirs.classifier.means)
