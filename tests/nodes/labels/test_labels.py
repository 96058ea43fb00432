import numpy as np
import scipy.ndimage
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from flowseg import nodes
from flowseg.values import Labels
from tests.helpers import features_of, pieces_by_scipy, same_partition
from tests.nodes.scenes import scenes


@given(scenes())
def test_connected_regions_agree_with_scipy(scene):
    assert same_partition(nodes.connected_regions(scene[2]).ids, pieces_by_scipy(scene[2].ids))


@given(scenes(), st.integers(0, 8), st.booleans())
def test_no_small_region_is_left_unless_it_is_an_island(scene, least, by_features):
    features, _, labels = scene
    ids = nodes.remove_small_regions(
        labels, features if by_features else None, min_pixels=least
    ).ids
    before, after = pieces_by_scipy(labels.ids), pieces_by_scipy(ids)
    assert ((ids == 0) == (labels.ids == 0)).all()
    assert (ids == labels.ids)[np.bincount(before.ravel())[before] >= least].all()
    for piece in (after == each for each in np.unique(after[ids > 0])):
        assert piece.sum() >= least or not ids[scipy.ndimage.binary_dilation(piece) & ~piece].any()


def test_a_small_region_joins_the_nearest_colour():
    labels, features = Labels([[1, 1, 1, 2, 3, 3]]), features_of(np.array([[[0, 0, 0, 8, 9, 9]]]))
    assert nodes.remove_small_regions(labels, features, min_pixels=2).ids.tolist() == [
        [1, 1, 1, 3, 3, 3]
    ]


@given(arrays(np.int32, (7, 9), elements=st.integers(0, 12)))
def test_renumber_keeps_the_partition_and_orders_it_by_size(ids):
    found = nodes.renumber(Labels(ids)).ids
    sizes = np.bincount(found.ravel())[1:]
    assert same_partition(ids, found)
    assert ((found == 0) == (ids == 0)).all()
    assert sizes.all()
    assert (np.diff(sizes) <= 0).all()
