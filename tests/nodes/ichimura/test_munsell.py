import numpy as np

from flowseg import nodes
from flowseg.values import Image
from tests.helpers import BLACK, WHITE, stripes


def test_munsell_against_the_renotation_chips(data):
    chips = np.genfromtxt(data / "munsell/renotation_srgb.csv", delimiter=",", names=True)
    image = Image.from_array(np.stack([chips["sR"], chips["sG"], chips["sB"]], axis=-1)[None])
    hue, value, chroma = nodes.to_munsell(image, polar=True).data[:, 0]
    assert np.abs(value - chips["V"]).mean() <= 0.08
    assert np.abs(chroma - chips["C"]).mean() <= 0.5
    assert np.abs((hue - chips["H"] + 50) % 100 - 50).mean() <= 2.0


def test_munsell_greys_have_no_chroma():
    munsell = nodes.to_munsell(Image(stripes(BLACK, WHITE, width=1, height=1)))
    np.testing.assert_allclose(munsell.data[:, 0], [[0, 10], [0, 0], [0, 0]], atol=1e-5)
