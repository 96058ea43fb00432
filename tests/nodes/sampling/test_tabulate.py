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
