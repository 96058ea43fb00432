import numpy as np
import pytest
import scipy

from flowseg import nodes
from flowseg.values import Image
from tests.helpers import BLACK, BLUE, GREEN, RED, WHITE, nearer, noisy, resaved, specimen

PAPER, LEAF, GREY = (240, 240, 235), (50, 120, 40), (120, 120, 120)
Y, X = np.indices((240, 320))
DISC = np.hypot(Y - 120, X - 160) < 60


def scene(where, colour=LEAF, backdrop=PAPER, sigma=0):
    cover = scipy.ndimage.gaussian_filter(where * 1.0, sigma)[..., None]
    return cover * colour + (1 - cover) * backdrop


def kept(picture, noise=1.5, **settings):
    return nodes.remove_backdrop(Image(noisy(picture, noise)), **settings).valid


def assert_close(found, expected, share=0.02):
    assert (found != expected).sum() <= share * expected.sum()


@pytest.mark.parametrize("radius", [5, 15, 40])
@pytest.mark.parametrize("sigma", [0.5, 1, 1.5])
@pytest.mark.parametrize(
    ("colour", "backdrop"), [(LEAF, PAPER), (GREY, PAPER), (WHITE, BLACK), (RED, BLUE)]
)
def test_outlines_are_cut_half_way_in_cielab(colour, backdrop, sigma, radius):
    picture = scene(np.hypot(Y % 120 - 59.6, X % 107 - 53.3) < radius, colour, backdrop, sigma)
    assert kept(picture).sum() == pytest.approx(nearer(picture, colour, backdrop).sum(), rel=0.04)


@pytest.mark.parametrize("backdrop", [PAPER, (0, 80, 255), GREY])
def test_light_that_falls_off_from_a_bright_spot_is_followed(backdrop):
    light = 0.5 + 0.5 * np.exp(-np.square(np.hypot(Y - 90, X - 100) / 130))
    assert_close(kept(resaved(noisy(scene(DISC, LEAF, backdrop) * light[..., None], 2)), 0), DISC)


@pytest.mark.parametrize("softness", [6, 12])
@pytest.mark.parametrize("colour", [LEAF, BLACK])
def test_a_soft_shadow_goes_unless_it_is_asked_for(colour, softness):
    shadow = scipy.ndimage.gaussian_filter(np.roll(DISC, (14, 18), (0, 1)) * 0.3, softness)
    picture = np.where(DISC[..., None], colour, np.multiply(PAPER, 1 - shadow[..., None]))
    assert_close(kept(picture), DISC)
    assert kept(picture, shadows=False).sum() > 1.05 * DISC.sum()


EDGES = {
    "one side": Y < 6,
    "two sides": (Y < 3) | (X < 3),
    "a frame": (Y < 5) | (Y > 235) | (X < 2) | (X > 311),
    "a wedge": Y < (X - 100) / 25,
    "a wide one": X > 303,
}


@pytest.mark.parametrize("sigma", [0, 1])
@pytest.mark.parametrize("edge", EDGES)
@pytest.mark.parametrize("centre", [(120, 160), (45, 160), (120, 275)])
def test_a_scanners_edge_goes_and_what_touches_it_stays(edge, centre, sigma):
    leaf = np.hypot(Y - centre[0], X - centre[1]) < 50
    cover = scipy.ndimage.gaussian_filter(EDGES[edge] * 1.0, sigma)[..., None]
    picture = cover * 30 + (1 - cover) * scene(leaf)
    assert_close(kept(picture), leaf & ~EDGES[edge], share=0.03)


@pytest.mark.parametrize("colour", [LEAF, GREY, BLACK])
@pytest.mark.parametrize(
    "where",
    [X < 70, abs(X - 160) < 40, np.hypot(Y, X) < 170, np.hypot(Y - 120, X - 160) < 130],
    ids=["a side", "across", "a corner", "two sides"],
)
def test_objects_may_touch_the_border(where, colour):
    assert (kept(scene(where, colour)) == where).all()


@pytest.mark.parametrize(("colour", "backdrop"), [(GREEN, WHITE), (WHITE, BLACK)])
def test_a_tightly_cropped_object_is_not_taken_for_the_backdrop(colour, backdrop):
    oval = np.hypot((Y - 119.5) / 117, (X - 159.5) / 157) < 1
    assert (kept(scene(oval, colour, backdrop)) == oval).all()


@pytest.mark.parametrize(("level", "tolerance"), [(190, 12), (218, 4)])
def test_a_pale_object_is_no_shadow(level, tolerance):
    picture = scene(DISC, (level, level, level - 5), sigma=0.7)
    assert_close(kept(picture, 1, tolerance=tolerance), DISC, share=0.03)


def test_a_large_picture_keeps_its_specks():
    where = np.kron(DISC, np.ones((6, 6), bool))
    where[100:103, 200:203] = True
    assert (kept(scene(where)) == where).all()


def test_the_backdrop_goes_under_uneven_light_and_a_spot_of_its_colour_stays():
    picture = specimen()
    picture[20:50, 70:] = RED  # the object runs off the edge
    lit = noisy(picture * np.linspace(0.72, 1.08, 80)[:, None], 2)
    expected = np.zeros((60, 80), bool)
    expected[20:50, 20:] = True
    assert (nodes.remove_backdrop(Image(lit), largest=True).mask == expected).all()
    expected[3:9, 3:9] = True
    assert (nodes.remove_backdrop(Image(lit)).mask == expected).all()
    assert nodes.remove_backdrop(Image(lit), largest=True, trim=1).mask.sum() == 28 * 59


def test_an_object_that_nearly_fills_a_dark_backdrop_stays():
    where = (abs(Y - 119.5) < 114) & (abs(X - 159.5) < 154)
    assert (kept(scene(where, GREEN, BLACK)) == where).all()
    assert (kept(scene(where, WHITE, BLACK), scanner_edges=False) == where).all()


def test_a_thin_object_along_a_side_is_no_scanners_edge():
    where = (Y < 12) & (X > 60)
    assert (kept(scene(where)) == where).all()
    assert (kept(scene(where, GREY), scanner_edges=False) == where).all()


def test_a_cut_out_is_left_alone_with_a_note(caplog):
    assert (nodes.remove_backdrop(Image(noisy(scene(DISC), 1), DISC)).mask == DISC).all()
    assert "border is masked" in caplog.text
