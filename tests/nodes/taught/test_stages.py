import numpy as np
import pytest
import scipy
from hypothesis import given
from hypothesis import strategies as st
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from flowseg import nodes
from flowseg.kernels.networks import BLOCK
from flowseg.nodes.taught.descent import Layer, descend
from flowseg.nodes.taught.pyramids import halved
from flowseg.toolkit import settle_edges
from flowseg.toolkit.layers import over_strips
from flowseg.values import Examples, Image, Network
from tests.helpers import coffee, features_of, planes, seeds


def naive_scores(hidden, output, planar):
    units = np.maximum(hidden[:, :-1] @ planar + hidden[:, -1:], 0)
    return output[:, :-1] @ units + output[:, -1:]


@given(seeds, *[st.integers(1, 9)] * 3, st.sampled_from([0, 1, BLOCK, 300]))
def test_a_network_follows_its_formula(seed, channels, units, classes, count):
    random = np.random.default_rng(seed)
    hidden, output = (
        random.normal(size=(units, channels + 1)),
        random.normal(size=(classes, units + 1)),
    )
    labels = tuple(range(3, 3 + 2 * classes, 2))
    network = Network(hidden, output, tuple("abcdefghi"[:channels]), labels)
    planar = random.normal(size=(channels, count))
    expected = naive_scores(hidden, output, planar)
    np.testing.assert_allclose(network.scores(planar), expected, atol=1e-4)
    np.testing.assert_allclose(
        network.probabilities(planar),
        scipy.special.softmax(expected, 0) if count else expected,
        atol=1e-4,
    )
    assert (network.decide(planar) == np.array(labels)[expected.argmax(axis=0)]).all()


def test_descent_follows_the_slopes_of_the_cross_entropy():
    random = np.random.default_rng(0)
    layers = Layer.at_random(5, 3, random), Layer.at_random(4, 5, random)
    points, answers = (
        random.normal(size=(BLOCK, 3)).astype(np.float32),
        random.integers(4, size=BLOCK),
    )
    weights = np.concatenate([layer.weights.ravel() for layer in layers]).astype(float)

    def loss(flat):
        scores = naive_scores(flat[:20].reshape(5, 4), flat[20:].reshape(4, 6), points.T)
        return -scipy.special.log_softmax(scores, axis=0)[answers, np.arange(BLOCK)].mean()

    descend(*layers, points, answers, np.zeros(1), 0.0)
    slopes = np.concatenate([10 * layer.velocity.ravel() for layer in layers])
    np.testing.assert_allclose(slopes, scipy.optimize.approx_fprime(weights, loss), atol=1e-5)


@given(planes)
def test_halving_is_the_mean_of_four_with_any_middle_line_doubled(data):
    even = data
    for axis in (1, 2):
        if data.shape[axis] % 2:
            middle = data.shape[axis] // 2
            even = np.insert(even, middle, even.take(middle, axis), axis)
    expected = even.reshape(len(data), even.shape[1] // 2, 2, -1, 2).mean(axis=(2, 4))
    np.testing.assert_allclose(halved(features_of(data)).data, expected, atol=1e-4)


@pytest.mark.parametrize("shape", [(1, 1), (7, 300), (333, 211)])
def test_strips_hold_each_layer_enlarged_bilinearly(shape):
    data = np.random.default_rng(0).normal(size=(2, *shape))
    layered = nodes.surroundings(features_of(data), features_of(data[:, :5, :4]))
    found = np.hstack(over_strips(layered, lambda planar, first: planar)).reshape(-1, *shape)
    expected = [
        scipy.ndimage.zoom(
            plane, np.divide(shape, plane.shape), order=1, mode="nearest", grid_mode=True
        )
        for layer in (layered, *layered.layers)
        for plane in layer.data
    ]
    np.testing.assert_allclose(found, expected, atol=1e-4)


def test_each_blur_is_about_as_wide_as_its_name_says():
    line = np.zeros((1, 64, 512), np.float32)
    line[..., 250:251] = 1
    layered = nodes.surroundings(features_of(line), texture=False)
    rows = np.hstack(over_strips(layered, lambda planar, first: planar))[1:, :512]
    widths = np.sqrt([np.average((np.arange(512) - 250) ** 2, weights=row) for row in rows])
    assert layered.every_channel[1:] == ("u@2", "u@4", "u@8", "u@16", "u@32")
    np.testing.assert_allclose(widths, [2, 4, 8, 16, 32], rtol=0.15)


def test_dimmer_and_warmer_light_adds_the_same_to_every_colour():
    codes = np.random.default_rng(0).uniform(60, 250, (20, 20, 3))
    tinted = (codes + 10) * (0.9, 0.7, 0.6) - 10
    before, after = (
        nodes.log_colours(Image.from_array(each / 255)).planar for each in (codes, tinted)
    )
    assert np.ptp(after - before, axis=1).max() < 0.05


def test_lessons_stand_for_every_pixel_and_keep_all_of_a_rare_class():
    ids = np.zeros((100, 100), int)
    ids[:60], ids[70, :9] = 2, 7
    mask = np.indices(ids.shape)[1] < 90
    lessons = nodes.sample_examples(features_of(ids[None], mask), Examples(ids), count=50)
    assert (lessons.points[:, 0] == lessons.ids).all()
    assert np.bincount(lessons.ids)[[0, 2, 7]].tolist() == [150, 50, 9]
    np.testing.assert_allclose(np.bincount(lessons.ids, lessons.counts), np.bincount(ids[mask]))


def test_the_linear_discriminant_is_scikit_learns():
    random = np.random.default_rng(0)
    ids = random.choice([1, 2, 3], (40, 50), p=[0.6, 0.3, 0.1])
    data = np.einsum(
        "ab,byx->ayx", random.normal(size=(3, 3)), random.normal(size=(3, 40, 50)) + ids
    )
    features = features_of(data, resolution=1e-3)
    network = nodes.linear_discriminant(nodes.sample_examples(features, Examples(ids)))
    theirs = LinearDiscriminantAnalysis().fit(features.planar.T, ids.ravel())
    assert (network.decide(features.planar) == theirs.predict(features.planar.T)).mean() > 0.998


def test_edges_are_settled_in_bands_as_they_would_be_at_once():
    image = Image(np.vstack([coffee(), coffee()]))
    features = nodes.log_colours(image)
    network = nodes.linear_discriminant(
        nodes.sample_examples(features, Examples(image.pixels[..., 0] // 90 + 1))
    )
    plain = nodes.classify_by_network(features, network, edges=False).ids
    expected = settle_edges(nodes.to_lab(image), plain)
    assert (expected != plain).any()
    assert (nodes.classify_by_network(features, network, image).ids == expected).all()
