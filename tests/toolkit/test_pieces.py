import numpy as np
import scipy
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from skimage.measure import label

from flowseg.toolkit import connected
from flowseg.toolkit.regions import best_in_each, linked_groups
from flowseg.values import Labels
from tests.helpers import seeds

shapes = array_shapes(min_dims=2, max_dims=2, max_side=12)


@given(arrays(np.int32, shapes, elements=st.integers(0, 2), fill=st.nothing()), st.booleans())
def test_pieces_are_numbered_as_scikit_image_numbers_them(ids, diagonal):
    expected = label(ids, connectivity=1 + diagonal)
    assert np.array_equal(connected(Labels(ids), diagonal=diagonal).ids, expected)


@given(seeds)
def test_linked_groups_are_scipys_components(seed):
    links = np.random.default_rng(seed).integers(0, 30, (20, 2))
    graph = scipy.sparse.coo_array((np.ones(20), tuple(links.T)), (30, 30))
    _, expected = scipy.sparse.csgraph.connected_components(graph, directed=False)
    assert np.array_equal(linked_groups(links, 30), expected)


@given(seeds)
def test_the_best_in_each_group_is_its_first_largest(seed):
    groups, values = np.random.default_rng(seed).integers(0, 9, (2, 20))
    expected = [np.where(groups == group, values, -1).argmax() for group in np.unique(groups)]
    assert best_in_each(groups, values).tolist() == expected
