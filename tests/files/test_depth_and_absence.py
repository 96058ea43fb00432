"""Each way in which a file declares its depth, and the pixels that are not data."""

import json
from pathlib import Path

import imagecodecs
import numpy as np
import PIL.Image
import pillow_heif
import pytest
import tifffile

import flowseg
from flowseg.errors import InputError, UsageError
from flowseg.files import File, read_depth, read_image, read_labels, read_mask, read_truth
from flowseg.values import Image
from tests.helpers import BLUE, GREEN, RED, png_chunk, save, save_png, save_tiff, segment, stripes

FLAG = stripes(RED, GREEN, BLUE, width=16, height=16)
KEPT = np.broadcast_to(np.arange(16)[:, None] >= 5, (16, 48))


def at_depth(bits):
    return np.uint16(np.rint(FLAG * ((2**bits - 1) / 255)))


def looks(source):
    return read_image(source).thumbnail().astype(int)


def gdal(name, value):
    item = f'<GDALMetadata><Item name="{name}" domain="">{value}</Item></GDALMetadata>'
    return {"extratags": [(42112, "s", 0, item)]}


def nodata(text):
    return {"extratags": [(42113, "s", 0, text)]}


def write(name, content):
    Path(name).write_bytes(content)
    return name


DECLARATIONS = {
    "MaxSampleValue": lambda pixels, bits: save_tiff(
        "a.tif", pixels, extratags=[(281, "H", 3, (2**bits - 1,) * 3)]
    ),
    "SMaxSampleValue, signed": lambda pixels, bits: save_tiff(
        "a.tif", np.int16(pixels), extratags=[(341, "h", 3, (2**bits - 1,) * 3)]
    ),
    "OME": lambda pixels, bits: save_tiff(
        "a.tif", pixels, ome=True, metadata={"SignificantBits": bits, "axes": "YXS"}
    ),
    "GDAL": lambda pixels, bits: save_tiff("a.tif", pixels, **gdal("NBITS", bits)),
    "Micro-Manager": lambda pixels, bits: save_tiff(
        "a.tif", pixels, extratags=[(51123, "s", 0, json.dumps({"BitDepth": bits}))]
    ),
    "sBIT": lambda pixels, bits: save_png("a.png", pixels, png_chunk(b"sBIT", bytes([bits] * 3))),
    "sBIT, scaled": lambda _, bits: save_png(
        "a.png", at_depth(16), png_chunk(b"sBIT", bytes([bits] * 3))
    ),
    "maxval": lambda pixels, bits: write(
        "a.ppm", f"P6 48 16 {2**bits - 1}\n".encode() + pixels.astype(">u2").tobytes()
    ),
}


@pytest.mark.parametrize("bits", [10, 12, 14])
@pytest.mark.parametrize("way", DECLARATIONS)
def test_a_declared_depth_is_believed(way, bits):
    assert (looks(DECLARATIONS[way](at_depth(bits), bits)) == FLAG).all()


@pytest.mark.parametrize("bits", [10, 12])
def test_deep_avif_keeps_its_bits(bits):
    ramp = np.uint16(np.dstack([np.arange(1024).reshape(32, 32)] * 3))
    path = write("a.avif", imagecodecs.avif_encode(ramp, level=100, bitspersample=bits))
    assert np.abs(read_image(path).pixels - ramp * (65535 / (2**bits - 1))).max() < 1


UNDECLARED = {
    "png": lambda pixels: save_png("a.png", pixels),
    "tiff": lambda pixels: save_tiff("a.tif", pixels),
    "a statistic": lambda pixels: save_tiff("a.tif", pixels, extratags=[(281, "H", 1, 3533)]),
    "contradicted": lambda pixels: save_tiff("a.tif", pixels, extratags=[(281, "H", 1, 255)]),
    "signed": lambda pixels: save_tiff("a.tif", np.int32(pixels)),
    "npy": lambda pixels: np.save("a.npy", pixels) or "a.npy",
    "array": lambda pixels: pixels,
    "opaque alpha": lambda pixels: np.dstack([pixels, np.full((16, 48), 65535, np.uint16)]),
}


@pytest.mark.parametrize("way", UNDECLARED)
def test_an_undeclared_depth_is_refused_until_it_is_stated(way):
    given = UNDECLARED[way](at_depth(12))
    with pytest.raises(InputError, match="--bits"):
        segment("kotera", given)
    assert (segment("kotera", given, bits=12) == segment("kotera", FLAG)).all()
    with pytest.raises(InputError, match="white is 1023"):
        segment("kotera", given, bits=10)


def test_bits_leave_alone_what_is_not_in_doubt():
    assert (looks(File(save("a.png", FLAG), bits=12)) == FLAG).all()
    assert not Image.from_array(np.zeros((2, 2), np.uint16)).pixels.any()
    small = save("small.png", np.uint16([[0, 300]]))
    assert read_depth(small).data.max() == read_labels(small).highest == 300
    assert read_mask(small).tolist() == [[False, True]]
    with pytest.raises(UsageError, match="--bits"):
        File("a.png", bits=0)


def test_the_depth_is_part_of_the_cache_key():
    path, kotera = save_png("a.png", at_depth(12)), flowseg.load("kotera")
    counts = [kotera.run(image=path, bits=bits)["labels"].highest for bits in (12, 16, 12)]
    assert counts == [3, 1, 3]


def filled(value, picture=FLAG):
    return np.where(KEPT[..., None], picture, np.array(value, picture.dtype))


def with_mask_directory(mask, subifds=None):
    with tifffile.TiffWriter("a.tif") as file:
        file.write(FLAG, photometric="rgb", metadata=None, subifds=subifds)
        file.write(mask, photometric="mask", subfiletype=4, metadata=None)
        file.write(FLAG[::2, ::2], photometric="rgb", subfiletype=1, metadata=None)
    return "a.tif"


def with_fourth(sample, kind):
    return save_tiff("a.tif", np.dstack([FLAG, np.uint8(sample)]), extrasamples=[kind])


ABSENCES = {
    "nodata": lambda: save_tiff("a.tif", filled(0), **nodata("0")),
    "white nodata": lambda: save_tiff("a.tif", filled(255), **nodata("255.0")),
    "nodata for each band": lambda: save_tiff(
        "a.tif", filled((1, 2, 3)), **gdal("NODATA_VALUES", "1 2 3")
    ),
    "NaN": lambda: save_tiff("a.tif", filled(np.nan, np.float32(FLAG / 255)), **nodata("nan")),
    "the lowest float": lambda: save_tiff(
        "a.tif", filled(np.finfo("f4").min, np.float32(FLAG / 255)), **nodata("-3.40282e+38")
    ),
    "nodata past the declared depth": lambda: save_tiff(
        "a.tif",
        filled(65535, at_depth(12)),
        extratags=[(281, "H", 1, 4095), (42113, "s", 0, "65535")],
    ),
    "a mask directory": lambda: with_mask_directory(KEPT),
    "a mask in a subdirectory": lambda: with_mask_directory(KEPT, subifds=2),
    "a finer mask": lambda: with_mask_directory(KEPT.repeat(2, 0).repeat(2, 1)),
    "alpha": lambda: with_fourth(255 * KEPT, "unassalpha"),
    "an unnamed fourth sample": lambda: with_fourth(255 * KEPT, "unspecified"),
    "the same of 0 and 1": lambda: with_fourth(KEPT, "unspecified"),
    "faint alpha": lambda: save("a.png", np.dstack([FLAG, np.uint8(np.where(KEPT, 128, 127))])),
}


@pytest.mark.parametrize("way", ABSENCES)
def test_absent_pixels_are_masked(way):
    path = ABSENCES[way]()
    assert (read_image(path).mask == KEPT).all()
    assert (looks(path)[KEPT] == FLAG[KEPT]).all()


def test_nodata_in_one_band_alone_is_a_colour():
    path = save_tiff("a.tif", np.uint8([[[0, 0, 0], [0, 9, 30]]]), **nodata("0"))
    assert read_image(path).mask.tolist() == [[False, True]]


@pytest.mark.parametrize(("dtype", "value"), [("f4", -9999), ("i2", -32768), ("u2", 65535)])
def test_nodata_in_depth_truths_and_masks(dtype, value):
    path = save_tiff("a.tif", np.where(KEPT, 7, value).astype(dtype), **nodata(str(value)))
    for found in (read_depth(path).mask, read_truth(path).mask, read_mask(path)):
        assert (found == KEPT).all()


def test_absence_turns_with_the_picture():
    path = save_tiff("a.tif", filled(0), extratags=[(274, "H", 1, 6), (42113, "s", 0, "0")])
    assert (read_image(path).mask == np.rot90(KEPT, -1)).all()


def test_a_band_is_never_taken_for_alpha_nor_dropped():
    band = np.random.default_rng(0).integers(0, 256, (16, 48), np.uint8)
    bands = np.dstack([FLAG, band])
    np.save("a.npy", bands)
    pam = b"P7\nWIDTH 48\nHEIGHT 16\nDEPTH 4\nMAXVAL 255\nENDHDR\n" + bands.tobytes()
    five = save_tiff("five.tif", np.dstack([bands, 0 * band + 255]), extrasamples=[0, 2])
    called_alpha = save_tiff("called.tif", bands, extrasamples=["unassalpha"])
    for given in (
        called_alpha,
        with_fourth(band, "unspecified"),
        five,
        "a.npy",
        write("a.pam", pam),
        bands,
    ):
        with pytest.raises(InputError, match="channels"):
            segment("kotera", given)
    assert (read_image(with_fourth(0 * band, "unspecified")).pixels == FLAG).all()  # padding
    assert (segment("kotera", PIL.Image.fromarray(bands)) > 0).sum() == (band > 127).sum()


def test_the_bands_that_gdal_names():
    item = '<Item name="COLORINTERP" sample="{}" role="colorinterp">{}</Item>'
    named = "".join(item.format(*each) for each in enumerate(["Blue", "Green", "Red"]))
    options = {"photometric": "minisblack", "planarconfig": "contig"}
    path = save_tiff("a.tif", FLAG[..., ::-1], extratags=[(42112, "s", 0, named)], **options)
    assert (looks(path) == FLAG).all()


def test_what_lerc_marks_as_absent():
    heights = np.float32(np.where(KEPT, 7, 0))
    tiles = (
        bytes(imagecodecs.lerc_encode(heights[:, x : x + 16], masks=np.array(KEPT[:, :16])))
        for x in (0, 16, 32)
    )
    tifffile.imwrite("a.tif", tiles, shape=(16, 48), dtype="f4", tile=(16, 16), compression="lerc")
    assert (read_truth("a.tif").mask == KEPT).all()


def test_points_with_a_fourth_channel_are_refused_from_a_file_as_from_an_array():
    cloud = np.ones((4, 6, 4), np.float32)
    np.save("cloud.npy", cloud)
    for given in (cloud, "cloud.npy"):
        with pytest.raises(InputError, match="no range image"):
            flowseg.load("planes").run(depth=given)


def test_premultiplied_heic():
    halved = np.dstack([FLAG // 2, np.full((16, 48), 128, np.uint8)])
    pillow_heif.from_bytes("RGBa", (48, 16), halved.tobytes()).save(
        "a.heic", quality=-1, chroma=444
    )
    assert np.abs(looks("a.heic") - FLAG).max() <= 4
