"""Files as users bring them, made here. The public collection is in test_public_formats.py."""

import os
import struct
import zipfile
import zlib
from pathlib import Path

import imagecodecs
import numpy as np
import PIL.Image
import PIL.ImageCms
import PIL.ImageOps
import pytest
import tifffile
from skimage.color import rgb2lab

import flowseg
from flowseg import nodes
from flowseg.errors import InputError
from flowseg.files import File, read_image, read_labels
from flowseg.files.writing import files_of
from flowseg.values import Labels
from tests.helpers import BLUE, COFFEE, GREEN, RED, coffee, save, stripes

FLAG = stripes(RED, GREEN, BLUE, width=16, height=16)


def colours(source):
    return np.moveaxis(nodes.to_lab(read_image(source)).data, 0, -1)


def exif(orientation):
    tags = PIL.Image.Exif()
    tags[0x0112] = orientation
    return tags


@pytest.mark.parametrize("suffix", ["png", "tif", "bmp", "gif", "ppm", "JPG", "webp", "avif"])
def test_each_format_is_read_whatever_its_name(suffix):
    path = save(f"flag.{suffix}", FLAG, quality=100) if suffix != "tif" else save("flag.tif", FLAG)
    difference = colours(path.rename("misnamed.jpg")) - rgb2lab(FLAG)
    assert np.abs(difference[8, 8::16]).max() < 1.5


@pytest.mark.parametrize("mode", ["1", "L", "LA", "P", "RGBA"])
@pytest.mark.parametrize("suffix", ["png", "tif"])
def test_each_mode_is_read_as_it_looks(mode, suffix):
    picture = PIL.Image.fromarray(coffee(8)[:, :3]).convert(mode)
    picture.save(f"narrow.{suffix}")
    assert (read_image(f"narrow.{suffix}").pixels == np.asarray(picture.convert("RGB"))).all()


@pytest.mark.parametrize("compression", ["tiff_lzw", "tiff_adobe_deflate", "packbits", "jpeg"])
def test_compressed_tiffs(compression):
    path = save("flag.tif", FLAG, compression=compression)
    assert np.abs(read_image(path).pixels.astype(int) - FLAG)[8, 8::16].max() < 4


def write_deep(suffix, pixels):
    path, is_rgb = Path(f"deep.{suffix}"), pixels.ndim == 3
    if suffix == "png":
        path.write_bytes(imagecodecs.png_encode(pixels))
    elif suffix == "tif":
        tifffile.imwrite(path, pixels, photometric="rgb" if is_rgb else "minisblack", byteorder=">")
    else:
        header = f"P{6 if is_rgb else 5} {pixels.shape[1]} {pixels.shape[0]} 65535\n"
        path.write_bytes(header.encode() + pixels.astype(">u2").tobytes())
    return path


@pytest.mark.parametrize("suffix", ["png", "tif", "pnm"])
def test_sixteen_bits_are_kept(suffix):
    rgb, grey = np.uint16([[[256, 0, 0], [511, 0, 0]]]), np.uint16([[0, 255, 256, 32768]])
    assert (read_image(File(write_deep(suffix, rgb), bits=16)).pixels == rgb).all()
    assert (read_image(write_deep(suffix, grey)).pixels == grey[..., None]).all()


def test_twelve_bits_and_white_is_zero():
    tifffile.imwrite("twelve.tif", np.uint16([[0, 4095]]), bitspersample=12)
    tifffile.imwrite("negative.tif", np.uint8([[255, 0]]), photometric="miniswhite")
    for name in ("twelve.tif", "negative.tif"):
        assert colours(name)[0, :, 0] == pytest.approx([0, 100], abs=0.01)


def test_transparency_becomes_the_mask():
    rgba = np.dstack([FLAG, (FLAG[..., 0] < 100) * np.uint8(255)])
    paths = [save("a.png", rgba), save("a.tif", rgba), save("a.webp", rgba, lossless=True)]
    paths += [save("trns.png", FLAG, transparency=RED), save("a.gif", rgba)]
    for path in paths:
        assert (read_image(path).mask == (rgba[..., 3] > 0)).all(), path


def test_premultiplied_alpha_is_undone():
    pixels = np.uint8([[[100, 50, 0, 128], [0, 0, 0, 0]]])
    tifffile.imwrite("a.tif", pixels, photometric="rgb", extrasamples=["assocalpha"])
    assert read_image("a.tif").pixels[0, 0].tolist() == [199, 100, 0]


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "avif", "tif"])
def test_orientation_agrees_with_pillow(suffix, orientation):
    path = save(f"turned.{suffix}", coffee()[:40, :100], exif=exif(orientation))
    with path.open("rb") as file:
        expected = np.asarray(PIL.ImageOps.exif_transpose(PIL.Image.open(file)))
    assert read_image(path).shape == ((100, 40) if orientation > 4 else (40, 100))
    assert (read_image(path).pixels == expected).all()


def test_an_srgb_profile_changes_nothing():
    profile = PIL.ImageCms.ImageCmsProfile(PIL.ImageCms.createProfile("sRGB")).tobytes()
    assert read_image(save("tagged.png", FLAG, icc_profile=profile)) == read_image(
        save("a.png", FLAG)
    )


def test_a_wide_gamut_is_not_clipped():
    primaries = [0.68, 0.32, 1, 0.265, 0.69, 1, 0.15, 0.06, 1]
    p3 = imagecodecs.cms_profile(
        "rgb", whitepoint=[0.3127, 0.329, 1], primaries=primaries, gamma=2.2
    )
    found = colours(save("p3.png", np.uint8([[[255, 0, 0]]]), icc_profile=p3))
    # From P3 red's XYZ of (0.48657, 0.22897, 0). sRGB's own red is (53.2, 80.1, 67.2).
    assert found[0, 0] == pytest.approx([54.97, 94.09, 94.77], abs=0.3)


def test_pages_must_be_chosen():
    tifffile.imwrite("stack.tif", np.stack([FLAG, 255 - FLAG]), photometric="rgb")
    with pytest.raises(InputError, match=r"stack.tif: it has 2 pages.*--page"):
        read_image("stack.tif")
    assert (read_image(File("stack.tif", page=2)).pixels == 255 - FLAG).all()
    with pytest.raises(InputError, match="no page 3"):
        read_image(File("stack.tif", page=3))


def test_a_thumbnail_is_not_a_page():
    with tifffile.TiffWriter("scan.tif") as tiff:
        tiff.write(FLAG, photometric="rgb")
        tiff.write(FLAG[::4, ::4], photometric="rgb", subfiletype=1)
    assert (read_image("scan.tif").pixels == FLAG).all()


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "bmp", "gif", "ppm", "webp", "avif"])
@pytest.mark.parametrize("share", [0.6, 0.95])
def test_a_cut_off_file_is_named_with_the_cause(suffix, share):
    path = save(f"cut.{suffix}", coffee(2))
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(InputError, match=rf"^cut.{suffix}: this \w+ file is cut off"):
        read_image(path)


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"", "the file is empty"), (b"hello\n", "it holds text"), (b"\0\1\2", "it is not a picture")],
)
def test_other_files_are_named_with_the_cause(content, cause):
    Path("a.png").write_bytes(content)
    with pytest.raises(InputError, match=f"^a.png: {cause}"):
        read_image("a.png")


def test_the_pixel_limit_is_applied_to_the_header():
    png = bytearray(save("huge.png", FLAG).read_bytes())
    png[16:24] = struct.pack(">II", 20_000, 20_000)
    png[29:33] = struct.pack(">I", zlib.crc32(png[12:29]))
    Path("huge.png").write_bytes(png)
    with pytest.raises(InputError, match="400 megapixels is past the limit of 250"):
        read_image("huge.png")
    with pytest.raises(InputError, match=r"past the limit of 0\.1"):
        read_image(File(COFFEE, max_megapixels=0.1))


@pytest.mark.parametrize("name", ["huge.npy", "huge.npz"])
def test_an_array_past_the_limit_is_refused_by_its_header(name):
    with Path("huge.npy").open("wb") as file:
        header = {"descr": "<f8", "fortran_order": False, "shape": (200_000, 200_000)}
        np.lib.format.write_array_header_1_0(file, header)
    with zipfile.ZipFile("huge.npz", "w") as archive:
        archive.write("huge.npy")
    with pytest.raises(InputError, match="past the limit of 250"):
        read_image(name)


def test_a_file_rewritten_under_the_same_name_and_time_gives_the_new_pixels():
    path, kotera = save("a.bmp", stripes(RED, RED)), flowseg.load("kotera")
    stat = path.stat()
    assert kotera.run(image=path)["labels"].highest == 1
    os.utime(save(path, stripes(RED, BLUE)), ns=(stat.st_atime_ns, stat.st_mtime_ns))
    assert kotera.run(image=path)["labels"].highest == 2


def test_a_palette_picture_as_labels_gives_its_indices():
    picture = PIL.Image.fromarray(np.uint8([[0, 3, 7]])).convert("P")
    picture.putpalette([200] * 768)
    picture.save("truth.png")
    assert read_labels("truth.png").ids.tolist() == [[0, 3, 7]]


def test_an_rgb_picture_as_labels_gives_one_for_each_colour():
    assert read_labels(save("a.png", np.uint8([[RED, (0, 0, 0), BLUE, RED]]))).ids.tolist() == [
        [2, 0, 1, 2]
    ]


@pytest.mark.parametrize(("count", "suffix"), [(257, ".png"), (65_535, ".png"), (65_537, ".tif")])
def test_labels_are_written_and_read_back_exactly(count, suffix):
    labels = Labels(np.arange(count + 1).reshape(2, -1))
    Path("labels").write_bytes(files_of(labels)[suffix])
    assert read_labels("labels") == labels
