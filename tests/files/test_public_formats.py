"""The public collection of files, against Pillow where Pillow is known to be right."""

import io

import numpy as np
import PIL.Image
import PIL.ImageOps
import pillow_heif
import pytest
import tifffile
from PIL import ImageCms

import flowseg
from flowseg.errors import InputError
from flowseg.files import File, read_image

REFUSED = {"float32.tiff": r"values from -3.141 to 3.141", "multipage.tiff": "3 pages"}
REFUSED |= dict.fromkeys(["grey16_bigendian.tif", "grey16_deflate.tif"], "end at 694.*--bits")


def shown(path):
    image = read_image(path)
    return image.replace(mask=None).thumbnail(10_000).astype(int)


def test_every_file_is_read_or_refused_for_its_true_cause(data):
    for path in data.glob("formats/*/*"):
        if path.name in REFUSED:
            with pytest.raises(InputError, match=REFUSED[path.name]):
                read_image(path)
        else:
            read_image(path).check()


@pytest.mark.parametrize(
    "name",
    [
        *(f"exif/Landscape_{orientation}.jpg" for orientation in (2, 5, 7)),
        *(
            "misc/adobe_rgb.tiff",
            "misc/cmyk_swop.jpg",
            "misc/cmyk_noprofile.jpg",
            "misc/alpha.webp",
        ),
        *("misc/grey_gamma22.jpg", "misc/icc_swapped_primaries.jpg", "misc/p3_bars.jpg"),
        *("misc/prophoto_1x1.png", "misc/g4_orientation6.tif", "misc/orientation6.webp"),
        *("misc/rgb16.tiff", "misc/rgb16_tiled_planar.tiff", "misc/rotated_alpha.avif"),
        *("misc/progressive.jpg", "misc/lab.tif", "pngsuite/exif2c08.png"),
    ],
)
def test_colours_agree_with_pillow_and_its_colour_management(data, name):
    picture = PIL.ImageOps.exif_transpose(PIL.Image.open(data / "formats" / name))
    profile = picture.info.get("icc_profile") and io.BytesIO(picture.info["icc_profile"])
    if profile:
        srgb, intent = ImageCms.createProfile("sRGB"), ImageCms.Intent.RELATIVE_COLORIMETRIC
        picture = ImageCms.profileToProfile(picture, profile, srgb, intent, "RGB")
    difference = np.abs(shown(data / "formats" / name) - np.asarray(picture.convert("RGB")))
    assert difference.mean() < 1.5


def test_each_page_of_a_tiff(data):
    pages = [read_image(File(data / "formats/misc/multipage.tiff", page)) for page in (1, 2, 3)]
    assert [page.pixels[0, 0].tolist() for page in pages] == [[0, 128, 0], [255, 0, 0], [0, 0, 255]]


def test_heic_at_both_depths(data):
    shallow, deep = (data / f"formats/misc/rgb{bits}.heif" for bits in (8, 10))
    assert read_image(deep).pixels.dtype == np.uint16
    for path in (shallow, deep):
        assert np.abs(shown(path) - np.asarray(pillow_heif.open_heif(path))).mean() < 1


def test_grey_transparency_at_every_depth(data):
    for name, hidden in {
        "tbbn0g04": 464,
        "tbwn0g16": 453,
        "tbbn2c16": 453,
        "tbbn3p08": 454,
    }.items():
        assert (~read_image(data / f"formats/pngsuite/{name}.png").mask).sum() == hidden


def test_png_gamma_makes_the_same_picture_look_the_same(data):
    dark, light = (shown(data / f"formats/pngsuite/g{gamma}n2c08.png") for gamma in ("03", "25"))
    # Each has its own gamma written across it.
    assert np.percentile(np.abs(dark - light), 90) <= 2


def test_files_from_instruments(data):
    names = "twelve_bit_declared", "twelve_bit_undeclared", "landsat_nodata", "goes_internal_mask"
    nuclei, worms, landsat, goes = (data / f"instruments/{name}.tif" for name in names)
    kotera = flowseg.load("kotera")
    for path, bits in [(nuclei, None), (worms, 12)]:
        expected = tifffile.imread(path) / 4095
        assert (
            np.abs(read_image(File(path, bits=bits)).pixels[..., 0] / 65535 - expected).max() < 1e-4
        )
    with pytest.raises(InputError, match="--bits"):
        kotera.run(image=worms)
    present = {landsat: tifffile.imread(landsat).any(axis=2), goes: tifffile.imread(goes, key=1)}
    for path, expected in present.items():
        assert ((kotera.run(image=path)["labels"] != 0) == expected).all()
