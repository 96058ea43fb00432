"""Label maps and truths: their forms, their voids, and their pairing with pictures."""

import struct
import zlib
from pathlib import Path

import numpy as np
import PIL.Image
import pytest

import flowseg
from flowseg.errors import InputError, UsageError
from flowseg.files import read_labels
from tests.helpers import BLUE, RED, png_chunk, save, save_tiff, stripes

FOUND = np.uint8([[0, 0, 1, 1, 1]])
TRUE = np.uint8([[0, 255, 255, 1, 1]])
COLOURS = np.zeros((256, 3), np.uint8)
COLOURS[[1, 255]] = (128, 0, 0), (224, 224, 192)


@pytest.mark.parametrize("bits", [1, 2, 4])
def test_labels_of_a_few_bits_are_not_scaled(bits):
    ids = [1, 0, 2**bits - 1]
    row = sum(label << 16 - bits * place for place, label in enumerate(ids, 1)).to_bytes(2)
    Path("a.png").write_bytes(
        b"\x89PNG\r\n\x1a\n"
        + png_chunk(b"IHDR", struct.pack(">2I5B", 3, 1, bits, 0, 0, 0, 0))
        + png_chunk(b"IDAT", zlib.compress(b"\0" + row[: (3 * bits + 7) // 8]))
        + png_chunk(b"IEND", b"")
    )
    assert read_labels("a.png").ids.tolist() == [ids]


def test_labels_under_an_inverted_table_are_as_stored():
    assert (read_labels(save_tiff("a.tif", TRUE, photometric="miniswhite")).ids == TRUE).all()


@pytest.mark.parametrize("name", ["a.jpg", "a.webp", "a.avif"])
def test_lossy_labels_are_refused(name):
    with pytest.raises(InputError, match="lossy"):
        read_labels(save(name, stripes(RED, BLUE)))


def test_webp_in_a_tiff_is_refused_only_if_it_is_lossy():
    def saved(**arguments):
        return save_tiff("a.tif", stripes(RED, BLUE), compression="webp", compressionargs=arguments)

    assert read_labels(saved(lossless=True)).highest == 2
    with pytest.raises(InputError, match="lossy"):
        read_labels(saved(lossless=False, level=70))


def palette_truth():
    picture = PIL.Image.fromarray(TRUE)
    picture.putpalette(COLOURS.ravel().tolist())
    picture.save("t.png")
    return "t.png"


@pytest.mark.parametrize(
    ("truth", "void"),
    [
        (lambda: save("t.png", COLOURS[TRUE]), "#e0e0c0"),
        (lambda: save("t.png", COLOURS[TRUE]), "224,224,192"),
        (lambda: save("t.png", np.uint8([[RED, [255] * 3, [255] * 3, BLUE, BLUE]])), "255"),
        (lambda: save_tiff("t.tif", TRUE.view(np.int8)), "-1"),
        (palette_truth, "255"),
        (palette_truth, "#e0e0c0"),
    ],
)
def test_a_void_in_any_form_is_ignored(cli, truth, void):
    ran = cli("score", save("a.png", FOUND), truth(), "--ignore", void, "--score", "mean_iou")
    assert ran.out.split()[:2] == ["mean_iou", "1.000000"]


def test_a_void_in_arrays_and_in_studies():
    assert flowseg.score(FOUND, TRUE.view(np.int8), ignore=-1).overall["covering"] == 1
    with pytest.raises(InputError, match="--ignore=-1"):
        flowseg.score(FOUND, TRUE.view(np.int8))
    truth = save("t.png", COLOURS[TRUE.repeat(12, axis=1).repeat(20, axis=0)])
    study = {"pipeline": "kotera", "images": save("a.png", stripes(RED, RED, BLUE, BLUE, BLUE))}
    findings = flowseg.ablate(study | {"truth": truth, "ignore": "#e0e0c0"}, "out")
    assert findings.summary["covering"][0] == 1


def test_an_ignored_label_must_be_in_some_truth():
    for name, truth in {"a": FOUND, "b": TRUE}.items():
        save(f"found/{name}.png", FOUND)
        save(f"true/{name}.png", truth)
    assert flowseg.score("found", "true", ignore=255).overall["covering"] == 1
    for call in (
        lambda: flowseg.score("found", "true", ignore=254),
        lambda: flowseg.score(FOUND, COLOURS[TRUE], ignore=1),  # not the colour that is given id 1
        lambda: flowseg.ablate({"pipeline": "kotera", "scenes": 2, "ignore": 255}, "out"),
    ):
        with pytest.raises(UsageError, match="No truth has"):
            call()


@pytest.mark.parametrize(
    "shape", [(10, 32, 32), (32, 32, 10), (32, 32, 3), (2, 9, 4), (2, 2, 9, 9)]
)
def test_volumes_are_refused(shape):
    one, other = np.random.default_rng(0).integers(1, 4, (2, *shape))
    with pytest.raises(InputError, match="volume"):
        flowseg.score(one, other)


@pytest.mark.parametrize("shape", [(9, 12), (9, 4), (9, 3)])
def test_an_axis_of_1_changes_no_score(shape):
    one, other = np.random.default_rng(0).integers(1, 4, (2, *shape))
    expected = flowseg.score(one, other).overall
    np.save("one.npy", one[None])
    for labels in (one[None], one[..., None], one[None, None], "one.npy"):
        assert flowseg.score(labels, other[None]).overall == expected


def pairs(pictures, masks, given="in", folder="masks"):
    for name in pictures:
        save(f"in/{name}", stripes(RED))
    for name in masks:
        save(f"{folder}/{name}", np.ones((20, 12), bool))
    batch = flowseg.run_batch("kotera", given, "out", inputs={"mask": folder})
    return [
        None if each.error else Path(each.record()["inputs"]["mask"]["path"]).name for each in batch
    ]


@pytest.mark.parametrize(
    ("pictures", "masks", "expected"),
    [
        (["x.jpg", "y.jpg"], ["x_mask.png", "y_gtFine.png"], ["x_mask.png", "y_gtFine.png"]),
        (["x.jpg"], ["mask_x.png"], ["mask_x.png"]),
        (["x.jpg"], ["x.png", "x_mask.png"], ["x.png"]),
        (["x.jpg"], ["x_gtFine_color.png", "x_gtFine_labelIds.png"], [None]),
        (["x_1.jpg", "x_10.jpg"], ["x_10_mask.png"], [None, "x_10_mask.png"]),
        (["x.jpg"], ["x_2.png", "x_2_mask.png"], [None]),
        (["x.jpg", "x_b.jpg"], ["x_b_mask.png"], [None, "x_b_mask.png"]),
        (["x.jpg", "x_b.jpg"], ["x_mask.png", "x_b_mask.png"], ["x_mask.png", "x_b_mask.png"]),
    ],
)
def test_names_are_paired_where_only_one_pairing_fits(pictures, masks, expected):
    assert pairs(pictures, masks) == expected


def test_the_partner_of_a_picture_outside_the_batch_is_not_taken():
    assert pairs(["x.jpg", "x_b.jpg"], ["x_b.png"], given="in/x.jpg") == [None]


def test_masks_may_lie_beside_their_pictures():
    assert pairs(["x.png", "y.png"], ["x_mask.png"], folder="in") == ["x_mask.png", None]
