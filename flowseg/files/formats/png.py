"""PNG, up to its third edition."""

import struct
from dataclasses import replace
from typing import Any, BinaryIO

from flowseg.files import encodings
from flowseg.files.encodings import Encoding
from flowseg.files.formats.pillow import from_pillow, with_metadata
from flowseg.files.raw import Header, PageChooser, Raw

_GREY = 0


def open_png(file: BinaryIO, choose: PageChooser) -> Header:
    from PIL.PngImagePlugin import PngImageFile

    picture = PngImageFile(file)
    page = choose(picture.n_frames)
    return Header(picture.width * picture.height, lambda: _decode(picture, file, page))


def _decode(picture: Any, file: BinaryIO, page: int) -> Raw:
    if picture.mode == "P" or picture.n_frames > 1:
        picture.seek(page)
        raw = from_pillow(picture)
        chunks = _chunks(file)
    else:  # Pillow cuts 16-bit colour to 8 bits, and gets grey tRNS wrong
        from imagecodecs import png_decode

        file.seek(0)
        raw, chunks = Raw.of_channels(png_decode(file.read())), _chunks(file)
        if b"eXIf" in chunks:  # Pillow has seen it only if it comes before the pixels
            picture.info["exif"] = chunks[b"eXIf"]
        raw = with_metadata(raw, picture)
    depth, kind = chunks[b"IHDR"][8:10]
    if kind == _GREY and depth < 8 and raw.samples.dtype.kind == "u":  # decoders widen these
        white = 2**depth - 1
        raw = replace(raw, samples=raw.samples // (255 // white), white=white)
    significant = chunks.get(b"sBIT", b"")[: raw.samples.shape[2]]
    encoding = _encoding(chunks, picture.info) or raw.encoding
    return replace(raw, significant_bits=max(significant, default=None), encoding=encoding)


def _chunks(file: BinaryIO) -> dict[bytes, bytes]:
    """The small ones that Pillow does not give."""
    found: dict[bytes, bytes] = {}
    start = 8
    while file.seek(start) and len(head := file.read(8)) == 8 and head[4:] != b"IEND":
        size, name = struct.unpack(">I4s", head)
        if name in (b"IHDR", b"cICP", b"sBIT", b"eXIf"):
            found.setdefault(name, file.read(size))
        start += size + 12
    return found


def _encoding(chunks: dict[bytes, bytes], info: dict[str, Any]) -> Encoding | None:
    """In the specification's order of precedence."""
    if b"cICP" in chunks:
        primaries, transfer, _, is_full_range = chunks[b"cICP"]
        return encodings.of_code_points(primaries, transfer, bool(is_full_range))
    if info.get("icc_profile"):
        return encodings.of_profile(info["icc_profile"])
    if "srgb" in info:
        return Encoding()
    if "gamma" in info or "chromaticity" in info:
        gamma = 1 / info["gamma"] if info.get("gamma") else None
        return encodings.of_primaries(info.get("chromaticity", ()), gamma)
    return None
