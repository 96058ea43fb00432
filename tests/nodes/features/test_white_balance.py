import numpy as np
import pytest
import skimage

from flowseg import nodes
from flowseg.errors import InputError
from flowseg.values import Image
from tests.helpers import BLUE, GREEN, RED, WHITE, stripes


@pytest.mark.parametrize(
    ("patch", "message"),
    [((70, 0, 20, 5), "outside"), ((0, 0, 0, 0), "empty"), ((0, 0, 5, 5), "overexposed")],
)
def test_an_unusable_patch_is_refused(patch, message):
    with pytest.raises(InputError, match=message):
        nodes.white_balance(Image(stripes(WHITE, width=80)), patch=patch)


@pytest.mark.parametrize(
    "colour", [RED, GREEN, BLUE, (60, 110, 40), (230, 120, 30), (200, 90, 190)]
)
def test_a_patch_that_has_slipped_off_the_grey_card_is_refused(colour):
    with pytest.raises(InputError, match="no ordinary light"):
        nodes.white_balance(Image(stripes(colour)), patch=(0, 0, 5, 5))


@pytest.mark.parametrize(
    "xy",
    [(0.4476, 0.4074), (0.3721, 0.3751), (0.3805, 0.3769), (0.3457, 0.3585), (0.2696, 0.2802)],
    ids=["tungsten", "F2", "F11", "D50", "shade"],
)
def test_grey_under_a_standard_light_is_balanced(xy):
    x, y = xy
    grey = skimage.color.xyz2rgb(0.2 * np.array([x / y, 1, (1 - x - y) / y]))
    balanced = nodes.white_balance(Image.from_array(np.tile(grey, (5, 5, 1))), patch=(0, 0, 5, 5))
    assert np.ptp(balanced.pixels) < 1e-6
