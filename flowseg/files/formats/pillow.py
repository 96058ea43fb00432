"""The formats that Pillow decodes.

Each is opened by its own class, since PIL.Image.open has a pixel limit that is global and not ours.
"""

import struct
from collections.abc import Callable
from dataclasses import replace
from typing import Any, BinaryIO

import numpy as np
import PIL.Image
from PIL.ExifTags import IFD, Base, Interop

from flowseg.files import encodings
from flowseg.files.encodings import Encoding
from flowseg.files.raw import Header, PageChooser, Raw


def from_pillow(picture: PIL.Image.Image) -> Raw:
    """Its present frame."""
    samples = np.asarray(picture)
    if picture.mode == "CMYK":
        raw = Raw(samples, "cmyk")
    elif picture.mode == "P":
        has_alpha = picture.has_transparency_data
        alpha = np.asarray(picture.convert("RGBA"))[..., 3] if has_alpha else None
        palette = np.resize(np.array(picture.getpalette(), np.uint8), (256, 3))
        raw = Raw(samples[..., None], "palette", alpha, palette=palette)
    elif picture.mode in ("L", "RGB") and picture.has_transparency_data:
        raw = Raw.of_channels(np.asarray(picture.convert(f"{picture.mode}A")))
    else:
        raw = Raw.of_channels(samples)
    return with_metadata(raw, picture)


def with_metadata(raw: Raw, picture: PIL.Image.Image) -> Raw:
    # Not the format's own method, which for PNG decodes the pixels again.
    exif = PIL.Image.Image.getexif(picture)
    profile = picture.info.get("icc_profile")
    encoding = encodings.of_profile(profile) if profile else _exif_encoding(exif)
    return replace(raw, orientation=exif.get(Base.Orientation, 1), encoding=encoding)


def _exif_encoding(exif: PIL.Image.Exif) -> Encoding:
    camera = exif.get_ifd(IFD.Exif)
    interoperability = exif.get_ifd(IFD.Interop) if IFD.Interop in camera else {}
    xy = np.hstack([exif.get(Base.WhitePoint, ()), exif.get(Base.PrimaryChromaticities, ())])
    return encodings.of_exif(
        camera.get(Base.ColorSpace),
        interoperability.get(Interop.InteropIndex),
        xy.astype(float).tolist(),
        float(camera.get(Base.Gamma, 0)),
    )


def _frame(picture: Any, choose: PageChooser, amend: Callable[[Raw], Raw] | None = None) -> Header:
    page = choose(getattr(picture, "n_frames", 1))

    def decode() -> Raw:
        picture.seek(page)
        raw = from_pillow(picture)
        return amend(raw) if amend else raw

    return Header(picture.width * picture.height, decode)


def open_gif(file: BinaryIO, choose: PageChooser) -> Header:
    from PIL.GifImagePlugin import GifImageFile

    return _frame(GifImageFile(file), choose)


def open_webp(file: BinaryIO, choose: PageChooser) -> Header:
    from PIL.WebPImagePlugin import WebPImageFile

    file.seek(12)
    while (chunk := file.read(8)) and not chunk.startswith((b"VP8 ", b"VP8L")):
        size = int.from_bytes(chunk[4:], "little")
        file.seek(16 if chunk.startswith(b"ANMF") else size + size % 2, 1)  # into a frame
    file.seek(0)
    is_lossy = chunk.startswith(b"VP8 ")
    return _frame(WebPImageFile(file), choose, lambda raw: replace(raw, is_lossy=is_lossy))


def open_jpeg(file: BinaryIO, choose: PageChooser) -> Header:
    from PIL.JpegImagePlugin import jpeg_factory

    picture = jpeg_factory(file)
    views = [0, *_further_views(picture)]
    picture.seek(views[choose(len(views))])
    return Header(
        picture.width * picture.height, lambda: replace(from_pillow(picture), is_lossy=True)
    )


def _further_views(picture: Any) -> list[int]:
    """A stereo pair or a burst in one file. Previews and gain maps are stored in the same way."""
    size, views = picture.size, []
    for index in range(1, getattr(picture, "n_frames", 1)):
        kind = picture.mpinfo[0xB002][index]["Attribute"]["MPType"]
        try:
            picture.seek(index)
        except (ValueError, SyntaxError):  # an editor has dropped it, and kept the index
            continue
        is_gain_map = any(
            b"gainmap" in content.lower() or b"21496" in content[:40]
            for _, content in picture.applist
        )
        if "Multi-Frame" in kind or (
            picture.size == size and kind == "Undefined" and not is_gain_map
        ):
            views.append(index)
    return views


def open_bmp(file: BinaryIO, choose: PageChooser) -> Header:
    from PIL.BmpImagePlugin import BmpImageFile

    encoding = _bmp_encoding(file)
    file.seek(0)
    return _frame(BmpImageFile(file), choose, lambda raw: replace(raw, encoding=encoding))


def _bmp_encoding(file: BinaryIO) -> Encoding:
    """Versions 4 and 5 of the header may give primaries, or embed a profile."""
    file.seek(14)
    header = file.read(124)
    if int.from_bytes(header[:4], "little") < 108:
        return Encoding()
    kind, *endpoints, _, gamma, _ = struct.unpack_from("<4s12I", header, 56)
    if kind == b"DEBM":
        start, size = struct.unpack_from("<2I", header, 112)
        file.seek(14 + start)
        return encodings.of_profile(file.read(size))
    xyz = np.reshape(endpoints, (3, 3))
    if kind != bytes(4) or not xyz.any(axis=1).all():
        return Encoding()
    xy = xyz[:, :2] / xyz.sum(axis=1, keepdims=True)
    return encodings.of_primaries([*encodings.D65, *xy.ravel().tolist()], gamma / 2**16)
