import numpy as np
import pytest
import tifffile

import flowseg
from flowseg.errors import InputError
from flowseg.files import File, read_bands
from tests.helpers import save

CUBE = np.random.default_rng(0).integers(1, 3000, (6, 20, 30)).astype(np.uint16)
LAST = np.moveaxis(CUBE, 0, 2)
NAMES = ("DAPI", "α-tubulin", "a & b", "d", "e", "f")
GREY = {"photometric": "minisblack"}


def page_by_page(path):
    for band in CUBE:
        tifffile.imwrite(path, band, append=True)


def mixed_pages(path):
    with tifffile.TiffWriter(path) as file:
        for index, band in enumerate(CUBE):
            file.write(band.astype("f4" if index % 2 else "u2"), metadata=None)


def gdal(nodata=None, items=""):
    tags = [(42112, "s", 0, f"<GDALMetadata>{items}</GDALMetadata>")]
    tags += [] if nodata is None else [(42113, "s", 0, str(nodata))]
    return GREY | {"planarconfig": "separate", "extratags": tags, "metadata": None}


WRITERS = {
    "contiguous": lambda path: tifffile.imwrite(path, LAST, planarconfig="contig", **GREY),
    "planar": lambda path: tifffile.imwrite(
        path, CUBE, planarconfig="separate", tile=(16, 16), **GREY
    ),
    "stack": lambda path: tifffile.imwrite(path, CUBE, compression="zlib"),
    "bare pages": lambda path: tifffile.imwrite(path, CUBE, metadata=None),
    "page by page": page_by_page,
    "mixed pages": mixed_pages,
    "ImageJ": lambda path: tifffile.imwrite(path, CUBE, imagej=True, metadata={"axes": "CYX"}),
    "OME": lambda path: tifffile.imwrite(path, CUBE, ome=True, metadata={"axes": "CYX"}),
}


@pytest.mark.parametrize("writer", WRITERS)
def test_every_layout_gives_the_bands_as_stored_and_sends_colours_to_bands(writer):
    WRITERS[writer]("a.tif")
    features = read_bands("a.tif")
    assert (features.data == CUBE).all()
    assert (features.mask, features.channels[-1]) == (None, "band_6")
    with pytest.raises(InputError, match="the pipeline bands"):
        flowseg.load("colours").run(image="a.tif")


@pytest.mark.parametrize("count", [4, 6])
def test_an_array_of_bands_is_sent_to_bands(count):
    np.save("a.npy", LAST[..., :count])
    assert (read_bands("a.npy").data == CUBE[:count]).all()
    for given in ("a.npy", LAST[..., :count]):
        with pytest.raises(InputError, match="the pipeline bands"):
            flowseg.load("colours").run(image=given, bits=12)


def test_the_files_own_names():
    tifffile.imwrite("a.tif", CUBE, ome=True, metadata={"axes": "CYX", "Channel": {"Name": NAMES}})
    tifffile.imwrite("b.tif", CUBE, imagej=True, metadata={"axes": "CYX", "Labels": NAMES})
    assert read_bands("a.tif").channels == read_bands("b.tif").channels == NAMES
    item = '<Item name="DESCRIPTION" sample="{}" role="description">{}</Item>'.format
    tifffile.imwrite(
        "c.tif", CUBE[:4], **gdal(items=item(0, "a &amp;amp; b") + item(2, "x") + item(3, "x"))
    )
    assert read_bands("c.tif").channels == ("a & b", "band_2", "x", "x_4")
    assert read_bands(save("d.png", LAST[..., :3].astype(np.uint8))).channels == (
        "red",
        "green",
        "blue",
    )


@pytest.mark.parametrize(
    ("dtype", "nodata", "one_masks"), [("i2", -9999, True), ("f4", "nan", True), ("u2", 0, False)]
)
def test_nodata_in_all_bands_in_one_pixel_and_in_a_whole_band(dtype, nodata, one_masks):
    stored = CUBE.astype(dtype)
    stored[:, 0] = stored[2, 5, 5] = stored[4] = float(nodata)
    tifffile.imwrite("a.tif", stored, **gdal(nodata))
    features, expected = read_bands("a.tif"), np.ones((20, 30), bool)
    expected[0], expected[5, 5] = False, not one_masks
    assert (features.valid == expected).all()
    assert ("band_5" in features.channels) != one_masks


def test_masks_and_alpha_of_real_files(data):
    path = data / "instruments/goes_internal_mask.tif"
    assert (read_bands(path).valid == flowseg.files.read_image(path).valid).all()
    assert not read_bands(path).valid.all()


def test_depths_and_times_are_pages():
    stack = np.stack([CUBE, CUBE + 1, CUBE + 2])
    tifffile.imwrite("a.tif", stack.swapaxes(0, 1), ome=True, metadata={"axes": "CZYX"}, **GREY)
    with pytest.raises(InputError, match="3 pages"):
        read_bands("a.tif")
    assert (read_bands(File("a.tif", page=2)).data == CUBE + 1).all()
    tifffile.imwrite("b.tif", CUBE, imagej=True, metadata={"axes": "ZYX"})
    with pytest.raises(InputError, match="--band-axis first"):
        read_bands("b.tif")
    assert (read_bands(File("b.tif", band_axis="first")).data == CUBE).all()


def test_bands_at_the_unusual_end_must_be_declared(cli):
    np.save("a.npy", CUBE), tifffile.imwrite("b.tif", LAST, **GREY)
    for path, end in (("a.npy", "first"), ("b.tif", "last")):
        assert "--band-axis" in cli("run", "bands", path).err
        assert cli("run", "bands", path, "--band-axis", end).status == 0
        assert (read_bands(File(path, band_axis=end)).data == CUBE).all()


def test_a_large_cube_is_read_and_one_past_the_limit_is_not():
    np.save("a.npy", np.zeros((300, 300, 250), np.uint8))
    assert len(read_bands("a.npy").channels) == 250
    with pytest.raises(InputError, match="--max-megapixels"):
        read_bands(File("a.npy", max_megapixels=5))


@pytest.mark.parametrize("writer", ["contiguous", "planar", "ImageJ", "OME"])
@pytest.mark.parametrize("end", ["first", "last"])
def test_declared_channels_stand_whatever_a_batch_is_told(writer, end):
    WRITERS[writer]("a.tif")
    assert (read_bands(File("a.tif", band_axis=end)).data == CUBE).all()


def test_an_imagej_stack_with_a_look_up_table_and_labels_for_each_slice():
    stack, table = (np.stack([CUBE[:2], CUBE[2:4]]) % 256).astype("u1"), np.zeros((3, 256), "u1")
    metadata = {"axes": "ZCYX", "Labels": ["a1", "b1", "a2", "b2"]}
    tifffile.imwrite("a.tif", stack, imagej=True, colormap=table, metadata=metadata)
    features = read_bands(File("a.tif", page=2))
    assert (features.data == stack[1]).all()
    assert features.channels == ("a2", "b2")


def test_numbers_that_float32_would_ruin_are_refused():
    np.save("a.npy", LAST / 1000 + 1e9)
    with pytest.raises(InputError, match="Subtract their offset"):
        read_bands("a.npy")
