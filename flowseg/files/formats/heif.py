"""AVIF and HEIC, which share a container of nested boxes."""

import struct
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, BinaryIO

import numpy as np

from flowseg.errors import InputError
from flowseg.files import encodings
from flowseg.files.encodings import Encoding
from flowseg.files.formats.pillow import from_pillow, with_metadata
from flowseg.files.raw import Header, PageChooser, Raw

Box = tuple[bytes, memoryview]
"""A name and its content."""


def open_avif(file: BinaryIO, choose: PageChooser) -> Header:
    from PIL.AvifImagePlugin import AvifImageFile

    content = file.read()
    file.seek(0)
    picture = AvifImageFile(file)
    page = choose(picture.n_frames)

    def decode() -> Raw:
        properties = list(_primary_properties(memoryview(content)))
        depth = next((box[5] for name, box in properties if name == b"pixi"), 8)
        if depth > 8:  # Pillow would cut it to 8 bits
            from imagecodecs import avif_decode

            samples = avif_decode(content, index=page)
            raw = with_metadata(Raw.of_channels(samples, white=2**depth - 1), picture)
        else:
            picture.seek(page)
            raw = from_pillow(picture)
        for name, box in properties:
            if name == b"colr" and bytes(box[:4]) == b"nclx":
                primaries, transfer = struct.unpack_from(">2H", box, 4)
                raw = replace(raw, encoding=_encoding(raw.encoding, primaries, transfer))
        return replace(raw, is_lossy=True)  # nothing says when it is not

    return Header(picture.width * picture.height, decode)


def open_heic(file: BinaryIO, choose: PageChooser) -> Header:
    from pillow_heif import open_heif

    content = file.read()
    if any(name == b"moov" for name, _ in _boxes(memoryview(content))):
        raise InputError("it is a HEIF sequence, whose frames cannot be read. Export one of them.")
    pictures = open_heif(content, convert_hdr_to_8bit=False, hdr_to_16bit=False)
    picture = pictures[choose(len(pictures))]

    def decode() -> Raw:  # libheif applies the orientation itself
        info: Any = picture.info
        encoding = encodings.of_profile(info.get("icc_profile"))
        if nclx := info.get("nclx_profile"):
            encoding = _encoding(
                encoding, nclx["color_primaries"], nclx["transfer_characteristics"]
            )
        raw = Raw.of_channels(
            np.array(picture), white=2 ** info["bit_depth"] - 1, encoding=encoding, is_lossy=True
        )
        return raw.straightened() if picture.premultiplied_alpha else raw

    return Header(picture.size[0] * picture.size[1], decode)


def _encoding(otherwise: Encoding, primaries: int, transfer: int) -> Encoding:
    """A profile goes before code points, and they go before EXIF if they say anything."""
    encodings.refuse_hdr(transfer)
    if otherwise.profile or (primaries, transfer) == (2, 2):
        return otherwise
    return encodings.of_code_points(primaries, transfer)


def _boxes(content: memoryview) -> Iterator[Box]:
    while len(content) >= 8:
        (size, name), start = struct.unpack_from(">I4s", content), 8
        if size == 1:
            size, start = int.from_bytes(content[8:16]), 16
        end = max(size or len(content), start)
        yield name, content[start:end]
        content = content[end:]


def _primary_properties(content: memoryview) -> Iterator[Box]:
    """Those of the main picture, and not of its alpha, thumbnail or gain map."""
    meta = dict(_boxes(dict(_boxes(content)).get(b"meta", content[:0])[4:]))
    if b"pitm" not in meta:
        return
    primary, parts = int.from_bytes(meta[b"pitm"][4:]), dict(_boxes(meta[b"iprp"]))
    properties, links = list(_boxes(parts[b"ipco"])), parts[b"ipma"]
    id_size, index_size = 4 if links[0] else 2, 1 + links[3] % 2
    links = links[8:]
    while links:
        item, count = int.from_bytes(links[:id_size]), links[id_size]
        indices = np.frombuffer(links, f">u{index_size}", count, id_size + 1)
        if item == primary:
            indices = indices % 2 ** (8 * index_size - 1)  # the top bit means "essential"
            yield from (properties[index - 1] for index in indices.tolist() if index)
        links = links[id_size + 1 + count * index_size :]
