import pickle

import numpy as np
import pytest
import shapely

from flowseg.errors import InputError
from flowseg.graph.caching import codec
from flowseg.graph.value import VALUE_TYPES
from flowseg.values import Examples, Features, Image, Lab, Labels, Mixture, Samples, Stroke, Table


def test_arrays_are_frozen_without_copying_or_touching_the_callers():
    ids = np.ones((2, 2), np.int32)
    for labels in (Labels(ids), pickle.loads(pickle.dumps(Labels(ids)))):
        with pytest.raises(ValueError, match="read-only"):
            labels.ids[0, 0] = 2
    assert np.shares_memory(Labels(ids).ids, ids)
    assert ids.flags.writeable


@pytest.mark.parametrize(
    "make",
    [
        lambda: Image(np.zeros((2, 2, 3))),
        lambda: Lab(np.zeros((2, 4, 4))),
        lambda: Features(np.zeros((1, 4, 4)), ("u",), (1,), np.ones((3, 3))),
        lambda: Features(np.full((1, 1, 1), np.nan), ("u",), (1,)).check(),
        lambda: Labels([[0.5]]),
        lambda: Labels([[1]], [[False]]).check(),
        lambda: Labels([[-1]]).counts(),
        lambda: Samples([[1, 2]], [1, 1], ("u", "v"), (1, 1)),
        lambda: Mixture([[0]], [[[0]]], [1], ("u",)).check(),
        lambda: Table({"a": [1], "b": [1, 2]}),
    ],
)
def test_lawless_values_are_refused(make):
    with pytest.raises(InputError):
        make()


def test_identity_covers_dtype_and_shape():
    zeros = np.zeros(4, np.int32)
    columns = [zeros, zeros.view(np.float32), zeros.reshape(2, 2), zeros[:3]]
    assert len({codec.digest(column) for column in columns}) == 4


@pytest.mark.parametrize("array", [np.full((4, 4, 3), 200.0), np.full((4, 4, 3), 200, np.int64)])
def test_an_array_of_unknown_range_is_refused_with_that_range(array):
    with pytest.raises(InputError, match="from 200 to 200"):
        Image.from_array(array)


def test_a_masked_array_keeps_its_mask():
    image = Image.from_array(np.ma.masked_invalid([[0.5, np.nan]]))
    assert image.mask.tolist() == [[True, False]]


def test_a_table_shows_text_as_text():
    assert "&lt;b&gt;" in Table({"name": ["<b>"]})._repr_html_()


@pytest.mark.parametrize(
    ("extreme", "size"), [(255, 1), (256, 2), (65_535, 2), (65_536, 4), (-1, 4)]
)
def test_ids_are_stored_in_as_few_bytes_as_hold_them(extreme, size):
    labels, blobs = Labels([[0, extreme]]), []
    assert codec.decode(codec.encode(labels, blobs), blobs, VALUE_TYPES) == labels
    assert blobs[0].size == 2 * size


def test_a_mixture_with_a_singular_covariance_is_refused():
    flat = Mixture(np.zeros((1, 2)), np.ones((1, 2, 2)), np.ones(1), ("u", "v"))
    with pytest.raises(InputError, match="definite covariances"):
        flat.decide(np.zeros((2, 3)))


def test_every_part_of_a_large_picture_counts_in_its_digest():
    pixels, digests = np.zeros((1500, 1500, 3), np.uint8), set()
    places = [0, 2**21 - 1, 2**21, 2**22, pixels.size - 1]
    for place in places:
        pixels.flat[place] = 1
        digests.add(codec.digest(Image(pixels)))
        pixels.flat[place] = 0
    assert len(digests | {codec.digest(Image(pixels))}) == len(places) + 1


def test_a_stroke_paints_the_pixels_whose_centres_lie_within_its_radius():
    points = ((3.2, 4.1), (30.7, 9.4), (12.3, 26.6), (-5, 20))
    painted = Examples(np.ones((25, 35), int)).painted([Stroke(2, 2.6, points)])
    rows, columns = np.indices((25, 35)) + 0.5
    distances = shapely.distance(shapely.LineString(points), shapely.points(columns, rows))
    assert np.array_equal(painted.ids, 1 + (distances <= 2.6))
