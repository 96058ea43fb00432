import pytest
from hypothesis import find, given
from hypothesis import strategies as st

from flowseg import values
from flowseg.compose.catalogue import known_nodes
from flowseg.testing import check_node, laws, strategies
from flowseg.values import Density, Features, Labels, Mixture, Samples, Seeds

BUILT_IN = {name: node for name, node in known_nodes().items() if node.built_in}
TYPES = [
    kind
    for kind in vars(values).values()
    if isinstance(kind, type) and issubclass(kind, values.Value) and kind is not values.Value
]
# These may reject a pixel that had a label.
REJECTING = {"mrf_map", "refine_planes"}


def laws_of(node):
    takes = [port.type for port in node.ports.values()]
    gives = next(iter(node.outputs.values()))
    if takes[0] is Samples:
        return {Density: laws.DENSITY, Seeds: laws.SEEDING, Mixture: laws.FITTING}.get(
            gives.type, ()
        )
    if gives.variable and gives.type is Features:
        return laws.PREFILTER
    is_refiner = Labels in takes and gives.type is Labels and node.name not in REJECTING
    return laws.REFINER if is_refiner else ()


@pytest.mark.parametrize("name", BUILT_IN)
def test_every_built_in_node_passes(name):
    check_node(BUILT_IN[name], laws=laws_of(BUILT_IN[name]), examples=40)


@pytest.mark.parametrize("name", BUILT_IN)
def test_every_built_in_node_is_documented(name):
    settings = BUILT_IN[name].settings_model.model_json_schema()["properties"]
    assert BUILT_IN[name].summary
    assert all(setting.get("description") for setting in settings.values())


@pytest.mark.parametrize("kind", TYPES, ids=lambda kind: kind.__name__)
@given(data=st.data())
def test_every_type_has_a_strategy_of_lawful_values(kind, data):
    value = data.draw(strategies.values(kind))
    assert isinstance(value, kind)
    value.check()


@pytest.mark.parametrize("kind", TYPES, ids=lambda kind: kind.__name__)
def test_every_type_shows_itself_in_a_notebook(kind):
    value = find(strategies.values(kind), lambda _: True)
    assert value._repr_html_() if hasattr(value, "_repr_html_") else value._repr_png_()


@pytest.mark.parametrize(
    ("strategy", "is_degenerate"),
    [
        (strategies.images(), lambda image: image.shape == (1, 1)),
        (strategies.images(), lambda image: not image.valid.any()),
        (
            strategies.features(),
            lambda features: features.data.size > 9 and not features.data.std(axis=(1, 2)).any(),
        ),
        (strategies.samples(), lambda samples: len(samples) == 0),
        (strategies.labels(), lambda labels: labels.rejected.all()),
    ],
)
def test_degenerate_values_are_drawn(strategy, is_degenerate):
    assert is_degenerate(find(strategy, is_degenerate))
