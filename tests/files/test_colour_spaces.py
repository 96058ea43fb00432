"""Colour spaces that are declared without an ICC profile, against their defining matrices."""

import struct
from pathlib import Path

import imagecodecs
import numpy as np
import PIL.Image
import pillow_heif
import pytest

from flowseg.errors import InputError
from flowseg.files import read_image
from tests.helpers import png_chunk, save, save_png, save_tiff

COLOUR = np.array([200, 120, 40])
PIXELS = np.full((16, 16, 3), COLOUR, np.uint8)
D65 = 0.3127, 0.329
SRGB = (*D65, 0.64, 0.33, 0.3, 0.6, 0.15, 0.06)
ADOBE = (*D65, 0.64, 0.33, 0.21, 0.71, 0.15, 0.06)
CODE_POINTS = {
    4: (0.31, 0.316, 0.67, 0.33, 0.21, 0.71, 0.14, 0.08),
    5: (*D65, 0.64, 0.33, 0.29, 0.6, 0.15, 0.06),
    6: (*D65, 0.63, 0.34, 0.31, 0.595, 0.155, 0.07),
    9: (*D65, 0.708, 0.292, 0.17, 0.797, 0.131, 0.046),
    11: (0.314, 0.351, 0.68, 0.32, 0.265, 0.69, 0.15, 0.06),
    12: (*D65, 0.68, 0.32, 0.265, 0.69, 0.15, 0.06),
}
BRADFORD = np.array(
    [[0.8951, 0.2664, -0.1614], [-0.7502, 1.7135, 0.0367], [0.0389, -0.0685, 1.0296]]
)
ON_SRGB_CURVE = ((COLOUR / 255 + 0.055) / 1.055) ** 2.4


def in_srgb(linear, xy):
    def to_cones(xy):
        x, y = np.reshape(xy, (4, 2)).T
        white, *primaries = np.column_stack([x / y, y / y, (1 - x - y) / y])
        to_xyz = np.transpose(primaries) * np.linalg.solve(np.transpose(primaries), white)
        return BRADFORD @ to_xyz / (BRADFORD @ white)[:, None]

    return np.linalg.solve(to_cones(SRGB), to_cones(xy) @ linear)


def assert_reads_as(path, linear, xy=SRGB):
    assert read_image(path).pixels[8, 8] == pytest.approx(in_srgb(linear, xy), abs=0.006)


def with_code_points(kind, primaries, transfer):
    if kind == "png":
        return save_png("a.png", PIXELS, png_chunk(b"cICP", bytes([primaries, transfer, 0, 1])))
    if kind == "avif":
        Path("a.avif").write_bytes(
            imagecodecs.avif_encode(PIXELS, level=100, primaries=primaries, transfer=transfer)
        )
    else:
        nclx = {"color_primaries": primaries, "transfer_characteristics": transfer}
        picture = pillow_heif.from_pillow(PIL.Image.fromarray(PIXELS))
        picture.save("a.heic", quality=-1, chroma=444, matrix_coefficients=0, **nclx)
    return f"a.{kind}"


@pytest.mark.parametrize("kind", ["png", "avif", "heic"])
def test_code_points(kind):
    for primaries, xy in CODE_POINTS.items():
        assert_reads_as(with_code_points(kind, primaries, 13), ON_SRGB_CURVE, xy)
    level = COLOUR / 255
    for transfer, linear in {
        1: ((level + 0.099) / 1.099) ** (1 / 0.45),
        4: level**2.2,
        8: level,
    }.items():
        assert_reads_as(with_code_points(kind, 1, transfer), linear)
    assert (read_image(with_code_points(kind, 1, 13)).pixels == PIXELS).all()
    for primaries, transfer, cause in [(9, 16, "HDR"), (9, 18, "HDR"), (10, 13, "not supported")]:
        with pytest.raises(InputError, match=cause):
            read_image(with_code_points(kind, primaries, transfer))


def test_pngs_code_points_go_before_its_other_chunks_and_may_have_a_narrow_range():
    chunks = png_chunk(b"gAMA", struct.pack(">I", 40_000)) + png_chunk(b"cICP", bytes([1, 8, 0, 0]))
    assert_reads_as(save_png("a.png", PIXELS, chunks), (COLOUR - 16) / 219)


def test_a_profile_that_says_hdr_is_refused():
    profile = bytes(128) + struct.pack(">I4s2I", 1, b"cicp", 144, 12) + b"cicp\0\0\0\0\x09\x10\0\1"
    with pytest.raises(InputError, match="HDR"):
        read_image(save("a.jpg", PIXELS, icc_profile=profile))


def camera_exif(tags, **main):
    exif = PIL.Image.Exif()
    exif[0x8769] = tags
    exif.update({PIL.ExifTags.Base[name]: value for name, value in main.items()})
    return exif.tobytes()


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp"])
def test_a_cameras_adobe_rgb(suffix):
    options = {"jpg": {"quality": 100, "subsampling": 0}, "webp": {"lossless": True}}.get(
        suffix, {}
    )
    by_primaries = {"WhitePoint": ADOBE[:2], "PrimaryChromaticities": ADOBE[2:]}
    for exif in (
        camera_exif({0xA001: 0xFFFF, 0xA005: {1: "R03"}}),
        camera_exif({0xA001: 2}),
        camera_exif({0xA001: 0xFFFF, 0xA500: 2.2}, **by_primaries),
    ):
        path = save(f"a.{suffix}", PIXELS, exif=exif, **options)
        stored = np.asarray(PIL.Image.open(path))[8, 8]
        assert_reads_as(path, (stored / 255) ** (563 / 256), ADOBE)
    for tags in ({0xA001: 1, 0xA005: {1: "R98"}}, {0xA001: 0xFFFF}):
        assert not read_image(save(f"a.{suffix}", PIXELS, exif=camera_exif(tags))).linear


def test_a_tiffs_exif_and_primaries():
    by_primaries = camera_exif({}, WhitePoint=ADOBE[:2], PrimaryChromaticities=ADOBE[2:])
    assert_reads_as(save("a.tif", PIXELS, exif=by_primaries), (COLOUR / 255) ** 2.2, ADOBE)
    # Pillow cannot write the inner directory, so it goes into the pixels.
    pixels, directory = PIXELS.copy(), struct.pack("<3HI4sI", 1, 1, 2, 4, b"R03", 0)
    pixels.ravel()[:18] = list(directory)
    content = save(
        "a.tif", pixels, exif=camera_exif({0xA001: 0xFFFF, 0xA005: {1: ""}})
    ).read_bytes()
    pointer = content.index(b"\x05\xa0\x04\0") + 8
    offset = struct.pack("<I", content.index(directory))
    Path("a.tif").write_bytes(content[:pointer] + offset + content[pointer + 4 :])
    assert_reads_as("a.tif", (COLOUR / 255) ** 2.2, ADOBE)


def test_a_tiffs_transfer_function():
    table = np.rint(65535 * np.linspace(0, 1, 256) ** [[1], [2], [3]]).astype(int)
    path = save_tiff("a.tif", PIXELS, extratags=[(301, "H", 768, table.ravel().tolist())])
    assert_reads_as(path, (COLOUR / 255) ** [1, 2, 3])


@pytest.mark.parametrize("is_embedded", [False, True])
def test_a_bmps_own_colour_space(is_embedded):
    plain, profile = save("a.bmp", PIXELS).read_bytes(), imagecodecs.cms_profile("adobergb")
    x, y = np.reshape(ADOBE[2:], (3, 2)).T
    endpoints = (np.column_stack([x, y, 1 - x - y]).ravel() * 2**30).astype(int).tolist()
    space = struct.pack("<4s12I", b"DEBM" if is_embedded else bytes(4), *endpoints, *[2**17] * 3)
    header = struct.pack("<I", 124) + plain[18:54] + bytes(16) + space
    header += struct.pack("<4I", 0, 124 + PIXELS.size, len(profile), 0)
    Path("a.bmp").write_bytes(plain[:10] + struct.pack("<I", 138) + header + plain[54:] + profile)
    assert_reads_as("a.bmp", (COLOUR / 255) ** (563 / 256 if is_embedded else 2), ADOBE)


@pytest.mark.parametrize("palette", [False, True])
def test_exif_after_the_pixels(palette):
    exif = PIL.Image.Exif()
    exif[0x0112] = 6
    PIL.Image.fromarray(PIXELS[:4]).convert("P" if palette else "RGB").save("a.png")
    plain = Path("a.png").read_bytes()
    Path("a.png").write_bytes(plain[:-12] + png_chunk(b"eXIf", exif.tobytes()[6:]) + plain[-12:])
    assert read_image("a.png").shape == (16, 4)
