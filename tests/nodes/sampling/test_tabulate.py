import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from flowseg import nodes
from flowseg.errors import InputError
from flowseg.toolkit import lab_of
from flowseg.values import Image
from tests.helpers import RED, features_of, planes, stripes


@given(planes, st.sampled_from([0.5, 1.0, 8.0]))
def test_tabulate_agrees_with_grouping_by_numpy(data, cell):
    mask = data[0] > -50
    samples = nodes.tabulate(features_of(data, mask), cell=cell)
    points = data[:, mask].T.astype(float)
    _, groups, counts = np.unique(
        np.rint(points / cell) + 0, axis=0, return_inverse=True, return_counts=True
    )
    means = [points[groups.ravel() == group].mean(axis=0) for group in range(len(counts))]
    assert samples.counts.tolist() == counts.tolist()
    np.testing.assert_allclose(samples.points, np.reshape(means, samples.points.shape), atol=1e-9)


def test_tabulate_outgrows_its_first_table():
    data = np.arange(150_000, dtype=np.float32).reshape(1, 300, 500)
    assert nodes.tabulate(features_of(data)).points.ravel().tolist() == data.ravel().tolist()


def test_a_missing_channel_is_named():
    with pytest.raises(InputError, match=r'channel "c" is needed.* only L, a, b'):
        nodes.tabulate(lab_of(Image(stripes(RED))), channels=("a", "c"))


@pytest.mark.parametrize("share_masked", [0, 0.2])
def test_interiors_are_weighted_by_the_formula(share_masked):
    random = np.random.default_rng(0)
    data = random.normal(0, 4, (2, 400, 300)).astype(np.float32)
    mask = random.random((400, 300)) >= share_masked
    padded = np.pad(np.where(mask, data, np.nan), ((0,), (1,), (1,)), constant_values=np.nan)
    squared_slope = 0
    for axis in (1, 2):
        into, out = padded - np.roll(padded, 1, axis), np.roll(padded, -1, axis) - padded
        into, out = np.where(np.isnan(into), out, into), np.where(np.isnan(out), into, out)
        squared_slope += np.fmax((into * out).sum(axis=0), 0)[1:-1, 1:-1]
    weights = mask / np.square(1 + squared_slope / 3**2)
    features = features_of(data, mask if share_masked else None)
    found = nodes.tabulate_interiors(features, slope=3)
    assert found.total == pytest.approx(weights.sum(), rel=1e-5)
    assert found.counts @ np.abs(found.points.round()) == pytest.approx(
        (np.abs(data.round()) * weights).sum(axis=(1, 2)), rel=1e-5
    )
