"""Netpbm. A file may hold several pictures one after another, each with its own header."""

import io
import re
from collections.abc import Iterator
from typing import Any, BinaryIO

from flowseg.files.raw import Header, PageChooser, Raw, picture_shape

_NEXT_HEADER = re.compile(rb"\s*(?=P[1-7]\s)")
_NEXT_PLAIN_HEADER = re.compile(rb"\n(?=P[1-7]\s)")
_NAMED = re.compile(r"(BLACKANDWHITE|GRAYSCALE|RGB)(_ALPHA)?")


def open_pnm(file: BinaryIO, choose: PageChooser) -> Header:
    content = file.read()
    pages = list(_pages(content))
    header, pixels = pages[choose(len(pages))]
    pnm = _header_at(content, header.start)
    return Header(pnm.height * pnm.width, lambda: _decode(content[header] + content[pixels]))


def _parsed(content: bytes) -> Any:
    from netpbmfile import NetpbmFile

    return NetpbmFile(io.BytesIO(content))


def _header_at(content: bytes, start: int) -> Any:
    return _parsed(content[start : start + 4096])


def _pages(content: bytes) -> Iterator[tuple[slice, slice]]:
    """Where each one's header and pixels lie. Some writers put many frames under one header."""
    following = _NEXT_HEADER.match(content)
    while following:
        start = following.end()
        pnm = _header_at(content, start)
        header = slice(start, start + pnm.dataoffset)
        if pnm.magicnumber in ("P1", "P2", "P3"):
            following = _NEXT_PLAIN_HEADER.search(content, header.stop)
            yield header, slice(header.stop, following.end() if following else None)
            continue
        row = (pnm.width + 7) // 8 if pnm.magicnumber == "P4" else pnm.width * pnm.dtype.itemsize
        size = row * pnm.height * (1 if pnm.magicnumber == "P7 332" else pnm.depth)
        end = header.stop + size
        yield header, slice(header.stop, end)
        # A tiny picture could be mistaken for the line end that some writers add.
        while (
            not (following := _NEXT_HEADER.match(content, end)) and 2 < size <= len(content) - end
        ):
            yield header, slice(end, end := end + size)


def _decode(page: bytes) -> Raw:
    pnm = _parsed(page)
    samples = pnm.asarray().reshape(pnm.height, pnm.width, -1)
    if pnm.magicnumber in ("P1", "P4"):  # 1 is black
        return Raw.of_channels(samples == 0)
    white = None if pnm.maxval in (255, 65535) else int(pnm.maxval)
    if pnm.tupltype == "CMYK":
        return Raw(samples, "cmyk", white=white)
    samples = samples.reshape(picture_shape(samples.shape))
    if _NAMED.fullmatch(pnm.tupltype) and ("ALPHA" in pnm.tupltype) == (pnm.depth in (2, 4)):
        return Raw.of_channels(samples, white=white)
    return Raw(samples, "unnamed", white=white)
