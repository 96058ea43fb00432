import numpy as np
import PIL.Image
import pytest

from tests.helpers import BLUE, COFFEE, GREEN, RED, coffee, noisy, same_partition, segment, stripes


@pytest.mark.parametrize("pipeline", ["ichimura", "ichimura-full", "hybrid"])
def test_flat_colours_are_classes(pipeline):
    picture = stripes(RED, GREEN, BLUE)
    assert same_partition(segment(pipeline, picture), picture[..., 2])


def test_a_blurred_border_is_rejected_and_then_grown():
    picture = stripes(RED, BLUE, width=100, height=60)
    picture[:, 100] = (125, 45, 130)
    picture = noisy(picture, 2)
    labels, full = segment("ichimura", picture), segment("ichimura-full", picture)
    assert labels.max() == 2
    assert not labels[:, 100].any()
    assert full.all()
    assert (full[:, 100] == 3).all()


def test_the_full_pipeline_labels_every_valid_pixel():
    assert segment("ichimura-full", coffee(2)).all()


@pytest.mark.parametrize("pipeline", ["ichimura", "ichimura-full"])
def test_skin_hat_and_curtain_differ_and_eyes_are_not_skin(data, pipeline):
    labels = segment(pipeline, data / "classic/kodim04.png")

    def commonest(row, column):
        return np.bincount(labels[row - 8 : row + 8, column - 8 : column + 8].ravel()).argmax()

    skin, hat, curtain = commonest(450, 220), commonest(80, 180), commonest(420, 480)
    assert len({0, skin, hat, curtain}) == 4
    assert skin not in (commonest(337, 232), commonest(362, 362))


def test_outliers_are_black_in_the_preview_and_the_curve_is_written(cli):
    assert cli("run", "ichimura", COFFEE, "--keep", "em").status == 0
    labels, preview, space, curve = (
        np.asarray(PIL.Image.open(f"flowseg-out/coffee/{name}.png"))
        for name in ("labels", "preview", "em", "curve")
    )
    assert (labels == 0).any()
    assert (preview[:, -600:].any(axis=2) == (labels > 0)).all()
    assert len(space) == 2 * len(curve)  # a row before rejection, and a row after
