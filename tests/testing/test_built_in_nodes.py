import pytest
from hypothesis import find, given
from hypothesis import strategies as st

from flowseg import values
from flowseg.compose.catalogue import known_nodes
from flowseg.testing import check_node, laws, strategies
from flowseg.values import Features

BUILT_IN = {name: node for name, node in known_nodes().items() if node.built_in}
TYPES = [
    kind
    for kind in vars(values).values()
    if isinstance(kind, type) and issubclass(kind, values.Value) and kind is not values.Value
]


@pytest.mark.parametrize("name", [name for name in BUILT_IN if name != "backbone"])
def test_every_built_in_node_passes(name):
    """The backbone is checked beside its other tests, on a tiny model."""
    node = BUILT_IN[name]
    gives = next(iter(node.outputs.values()))
    is_filter = gives.variable and gives.type is Features
    settings = {"patch": (0, 0, 1, 1)} if name == "white_balance" else None  # within any picture
    check_node(node, laws=laws.PREFILTER if is_filter else (), settings=settings, examples=40)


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
