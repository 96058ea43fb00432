"""Masks as people and other tools save them."""

import cv2
import numpy as np
import PIL.Image
import pytest
import scipy.ndimage
import skimage
from hypothesis import given
from hypothesis import strategies as st

import flowseg
from flowseg.errors import InputError, UsageError
from flowseg.files import File, read_mask
from tests.helpers import RED, coffee, save, save_tiff, segment

DISTANCE = np.hypot(*np.ogrid[-47.3:48, -60.6:60])
DISC = DISTANCE < 30
WHITE = DISC * np.uint8(255)


def kept(mask, **options):
    shape = read_mask(File(mask, **options)).shape if isinstance(mask, str) else np.shape(mask)[:2]
    return segment("kotera", np.full(shape, 128, np.uint8), mask=mask, **options) > 0


def indexed(indices, palette):
    picture = PIL.Image.fromarray(np.uint8(indices))
    picture.putpalette(palette)
    picture.save("indexed.png")
    return "indexed.png"


def test_hard_masks():
    paths = [save("bits.png", DISC), save("ones.png", np.uint8(DISC)), save("a.bmp", DISC)]
    paths += [save("cut.png", np.dstack([0 * WHITE, WHITE])), save("a.pbm", DISC)]
    paths += [save("red.png", np.uint8(RED) * DISC[..., None]), indexed(DISC, [0, 0, 0, 0, 0, 9])]
    paths += [save("opaque.png", np.dstack([WHITE, 0 * WHITE + 255])), save("a.jpg", WHITE)]
    for path in paths:
        assert (read_mask(path) == DISC).all(), path
    for array in (DISC, np.int64(DISC), DISC * 7.0, np.dstack([255 - WHITE] * 3 + [WHITE])):
        assert (kept(array) == DISC).all()


SOFT = {
    "antialiased": np.clip(30.5 - DISTANCE, 0, 1),
    "feathered": scipy.ndimage.gaussian_filter(DISC * 1.0, 2),
    "very feathered": scipy.ndimage.gaussian_filter(np.kron(DISC, np.ones((8, 8))), 70),
    "enlarged in blocks": np.kron(scipy.ndimage.gaussian_filter(DISC * 1.0, 2), np.ones((4, 4))),
    "a tiny object": np.clip(3 - DISTANCE, 0, 1),
    "a straight edge": np.tile(np.clip(np.linspace(-4, 4, 90), 0, 1), (30, 1)),
    "a noisy ground": np.where(DISC, 1, np.random.default_rng(0).integers(0, 3, DISC.shape) / 255),
    "a few specks": np.where(DISC, 1, (np.random.default_rng(0).random(DISC.shape) < 0.01) / 255),
    "probabilities": 0.05 + 0.8 * np.exp(-((DISTANCE / 30) ** 2)),
}


@pytest.mark.parametrize("name", SOFT)
def test_soft_masks_are_cut_at_half_in_every_form(name):
    levels = np.uint8(np.rint(255 * SOFT[name]))
    forms = [levels, levels * np.uint16(257), np.int32(levels), levels / 255, np.float32(levels)]
    for array in forms:
        assert (read_mask(save_tiff("a.tif", array)) == (levels > 127)).all(), array.dtype
    for array in (np.dstack([levels] * 3), np.dstack([255 - levels, levels])):
        assert (read_mask(save("a.png", array)) == (levels > 127)).all(), array.shape


@pytest.mark.parametrize("colour", [(255, 255, 255), (255, 0, 0), RED, (128, 0, 0), (0, 0, 255)])
@pytest.mark.parametrize("suffix", ["jpg", "webp", "avif"])
def test_a_lossy_colour_is_right_to_within_a_pixel(colour, suffix):
    path = save(f"a.{suffix}", np.uint8(colour) * DISC[..., None], quality=75)
    for source in (path, save("again.png", np.asarray(PIL.Image.open(path)))):
        found = read_mask(source)
        assert (abs(DISTANCE[found != DISC] - 30) < 1.5).all()
        assert found.sum() == pytest.approx(DISC.sum(), rel=0.02)


def maps_of_ids(count):
    side = int(np.ceil(np.sqrt(count + 1)))
    grid = np.arange(1, side * side + 1).reshape(side, side)
    grid[grid > count] = 0
    yield np.kron(grid, np.ones((3, 3), int))
    yield np.kron(grid, [[1, 1, 0], [1, 1, 0], [0, 0, 0]])
    yield np.kron(grid, [[1, 0], [0, 0]])
    yield np.kron(np.random.default_rng(0).permuted(grid), np.ones((2, 2), int))


@pytest.mark.parametrize(
    ("count", "dtype"),
    [
        *((count, dtype) for count in (3, 130, 240, 255) for dtype in ("u1", "i4", "f4")),
        *((240, "u2"), (1000, "u2"), (62_000, "u2"), (70_000, "u4")),
    ],
)
def test_every_object_of_a_map_of_ids_is_kept(count, dtype):
    for ids in maps_of_ids(count):
        assert (read_mask(save_tiff("a.tif", ids.astype(dtype))) == (ids > 0)).all()


def test_real_regions_and_nested_classes_are_ids():
    cells = skimage.segmentation.slic(coffee(2), 300)
    nested = np.select([DISTANCE < 20, DISC], [255, 60])
    for ids in (cells * (cells % 9 > 0), nested):
        assert (read_mask(save("a.png", np.uint8(ids))) == (ids > 0)).all()


@pytest.mark.parametrize("step", [1, 51])
def test_speckled_classes_are_ids(step):
    ids = segment("kotera", coffee(2)) % 6 * step
    assert (read_mask(save("a.png", np.uint8(ids))) == (ids > 0)).all()


@pytest.mark.parametrize("white", [1, 255])
def test_floats_that_resampling_took_past_their_range(white):
    specks = np.float32(np.kron(np.random.default_rng(0).random((9, 9)) < 0.5, np.ones((3, 3))))
    resampled = cv2.resize(specks, (90, 90), interpolation=cv2.INTER_LANCZOS4)
    assert resampled.min() < -0.1 < 1.2 < resampled.max()
    assert (kept(white * resampled) == (resampled > 0.5)).all()


def rotated():
    return save("a.png", np.dstack([WHITE, np.uint8(255 * (DISTANCE < 60))]))


def with_dark_object():
    return save("a.png", np.uint8(255 * SOFT["antialiased"] + 90 * (DISTANCE > 50)))


UNCLEAR = {
    "logits": (lambda: save_tiff("a.tif", np.float32(30 - DISTANCE) / 4), "over:0"),
    "percentages": (lambda: save("a.png", np.uint8(np.ceil(100 * SOFT["antialiased"]))), "over:50"),
    "clear corners": (rotated, "bright"),
    "a dark object beside a soft one": (with_dark_object, "bright"),
    "an inverted table": (lambda: save_tiff("a.tif", WHITE, photometric="miniswhite"), "nonzero"),
    "an inverted table of bits": (lambda: save_tiff("a.tif", DISC), "nonzero"),
    "index 0 is white": (lambda: indexed(DISC, [255, 255, 255, 200, 0, 0]), "nonzero"),
    "index 0 is the white object": (lambda: indexed(~DISC, [255] * 3 + [0] * 3), "bright"),
    "ground 1 and object 2": (lambda: save("a.png", np.uint8(DISC) + 1), "2"),
    "object 1 among 2 and 3": (lambda: save("a.png", np.uint8(DISTANCE // 30 + 1)), [1]),
    "red on white": (lambda: save("a.png", np.dstack([0 * WHITE + 255, ~WHITE, ~WHITE])), "red"),
    "a ground of -1": (lambda: save_tiff("a.tif", np.int16(DISC) - 1), "zero"),
    "a faint overlay": (lambda: save("a.png", np.dstack([WHITE, WHITE // 3])), "nonzero"),
}


@pytest.mark.parametrize("name", UNCLEAR)
def test_other_conventions_are_refused_until_the_user_says_what_is_kept(name):
    make, keeps = UNCLEAR[name]
    path = str(make())
    with pytest.raises(InputError, match="--mask-keeps"):
        read_mask(path)
    assert (kept(path, mask_keeps=keeps) == DISC).all()


def test_a_slip_in_mask_keeps():
    with pytest.raises(UsageError, match="nonzero, zero, bright"):
        File("a.png", mask_keeps="non-zero")


@pytest.mark.parametrize("pipeline", ["regions", "jseg", "mean-shift"])
@given(st.integers(0, 2**32), st.sampled_from([2000, 10**6]))
def test_parts_that_a_mask_separates_are_never_one_region(pipeline, seed, pixels):
    random = np.random.default_rng(seed)
    mask = np.ones((100, 150), bool)
    for _ in range(3):
        top, bottom = random.integers(0, 150, 2)
        mask[skimage.draw.line(0, top, 99, bottom)] = False
    mask[random.integers(0, 100)] = False
    picture = coffee(4) if seed % 2 else np.full((100, 150), 120, np.uint8)
    labels = segment(flowseg.load(pipeline).set("small", pixels=pixels), picture, mask=mask)
    parts, count = scipy.ndimage.label(mask)
    pairs = np.unique(np.column_stack([labels[mask], parts[mask]]), axis=0)
    assert ((labels > 0) == mask).all()
    assert len(pairs) == len(np.unique(labels[mask]))
    assert seed % 2 or len(pairs) == count


def test_classes_that_were_found_on_a_shrunken_copy_are_not_parted():
    shrunken = flowseg.load("kotera").add("small", "shrink", features="lab", pixels=2000)
    shrunken = shrunken.set("prefilter", features="small")
    shrunken = shrunken.add("full", "enlarge_labels", labels="labels", features="lab")
    mask = np.broadcast_to(np.arange(150) != 70, (100, 150))
    labels = segment(shrunken.output(labels="full"), coffee(4), mask=mask)
    assert labels.max() == segment(shrunken, coffee(4), mask=mask).max()
