import numpy as np
import scipy.ndimage
from hypothesis import given
from skimage.segmentation import watershed

from flowseg.toolkit.filters import gradient
from flowseg.toolkit.watershed import flooded
from tests.helpers import features_of, seeds


@given(seeds)
def test_flooding_agrees_with_scikit_images_watershed(seed):
    random = np.random.default_rng(seed)
    relief, markers = (
        1 + random.permutation(600).reshape(20, 30).astype(np.float32),
        np.zeros((20, 30), np.int32),
    )
    markers[[3, 10, 16], [4, 25, 9]], relief[[3, 10, 16], [4, 25, 9]] = (1, 2, 3), 0
    assert (
        flooded(relief, markers, np.ones((20, 30), bool)) == watershed(relief, markers)
    ).mean() > 0.97


def test_the_gradient_agrees_with_scipy():
    data = np.random.default_rng(0).random((2, 30, 40))
    slopes = np.gradient(scipy.ndimage.gaussian_filter(data, (0, 2, 2)), axis=(1, 2))
    expected = 2 * np.sqrt(np.square(slopes).sum(axis=(0, 1)))
    np.testing.assert_allclose(
        gradient(features_of(data), 2)[1:-1, 1:-1], expected[1:-1, 1:-1], atol=1e-5
    )
