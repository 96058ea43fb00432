"""One reader for each format, chosen by a file's first bytes and never by its name."""

import re
import zipfile
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from importlib import import_module
from typing import Any, BinaryIO, cast

import numpy as np
import PIL.Image
from numpy.lib import format as npy

from flowseg import srgb
from flowseg.errors import InputError
from flowseg.files.raw import Header, PageChooser, Raw, split_alpha
from flowseg.files.tiff import open_tiff

_ORIENTATION = 0x0112
_CICP_PRIMARIES = {
    9: (0.3127, 0.329, 0.708, 0.292, 0.17, 0.797, 0.131, 0.046),  # BT.2020
    12: (0.3127, 0.329, 0.68, 0.32, 0.265, 0.69, 0.15, 0.06),  # Display P3
}


def _open_with_pillow(name: str, file: BinaryIO, choose: PageChooser) -> Header:
    # The format's own class, since PIL.Image.open has a pixel limit that is global and not ours.
    picture = getattr(import_module(f"PIL.{name}ImagePlugin"), f"{name}ImageFile")(file)
    pages = getattr(picture, "n_frames", 1)
    page = choose(pages)

    def decode() -> Raw:
        picture.seek(page)
        if name == "Png":
            return _decode_png(picture, file, is_animated=pages > 1)
        raw = replace(from_pillow(picture), orientation=picture.getexif().get(_ORIENTATION, 1))
        return _with_cicp(raw, file) if name == "Avif" else raw

    return Header(picture.width * picture.height, decode)


def from_pillow(picture: PIL.Image.Image) -> Raw:
    samples = np.asarray(picture)
    profile = picture.info.get("icc_profile")
    if picture.mode == "CMYK":
        return Raw(samples, "cmyk", profile=profile)
    if picture.mode != "P":
        return Raw(*split_alpha(samples), profile=profile)
    alpha = np.asarray(picture.convert("RGBA"))[..., 3] if picture.has_transparency_data else None
    palette = np.resize(np.array(picture.getpalette(), np.uint8), (256, 3))
    return Raw(samples[..., None], "palette", alpha, palette=palette, profile=profile)


def _decode_png(picture: PIL.Image.Image, file: BinaryIO, is_animated: bool) -> Raw:
    info, exif = picture.info, PIL.Image.Exif()
    if picture.mode == "P" or is_animated:
        raw = from_pillow(picture)
    else:  # Pillow cuts 16-bit colour to 8 bits, and gets grey tRNS wrong
        from imagecodecs import png_decode

        file.seek(0)
        raw = Raw(*split_alpha(png_decode(file.read())), profile=info.get("icc_profile"))
    exif.load(info.get("exif", b""))
    raw = replace(raw, orientation=exif.get(_ORIENTATION, 1))
    if "srgb" in info:
        return raw
    # Writers of sRGB put 1/2.2 here, as the PNG specification tells them to.
    gamma = 1 / info["gamma"] if info.get("gamma") and abs(info["gamma"] - 0.4545) > 0.01 else None
    primaries = info.get("chromaticity", srgb.CHROMATICITIES)
    is_srgb = np.allclose(primaries, srgb.CHROMATICITIES, atol=0.002)
    return replace(raw, gamma=gamma, chromaticities=None if is_srgb else primaries)


def _with_cicp(raw: Raw, file: BinaryIO) -> Raw:
    """AVIF and HEIC may name their colour space by code points instead of a profile."""
    file.seek(0)
    box = re.search(rb"colrnclx\0(.)\0(.)", file.read(1 << 16), re.DOTALL)
    if box is None or raw.profile:
        return raw
    primaries, transfer = ord(box[1]), ord(box[2])
    if transfer in (16, 18):
        raise InputError("it is an HDR picture (PQ or HLG), with no fixed white. Export it as SDR.")
    gamma = {4: 2.2, 5: 2.8, 8: 1.0}.get(transfer)
    return replace(raw, gamma=gamma, chromaticities=_CICP_PRIMARIES.get(primaries))


def _open_heic(file: BinaryIO, choose: PageChooser) -> Header:
    import pi_heif

    pictures = pi_heif.open_heif(file, convert_hdr_to_8bit=False, hdr_to_16bit=False)
    picture = pictures[choose(len(pictures))]

    def decode() -> Raw:  # libheif applies the orientation itself
        white, profile = 2 ** picture.info["bit_depth"] - 1, picture.info.get("icc_profile")
        return _with_cicp(Raw(*split_alpha(np.array(picture)), white, profile=profile), file)

    return Header(picture.size[0] * picture.size[1], decode)


def _open_pnm(file: BinaryIO, choose: PageChooser) -> Header:
    from netpbmfile import NetpbmFile

    pnm = NetpbmFile(file)
    page = choose(pnm.frames)

    def decode() -> Raw:
        samples = pnm.asarray().reshape(pnm.frames, pnm.height, pnm.width, -1)[page]
        if pnm.magicnumber in ("P1", "P4"):  # 1 is black
            return Raw(*split_alpha(samples == 0))
        return Raw(*split_alpha(samples), white=int(pnm.maxval))

    return Header(pnm.height * pnm.width, decode)


def _open_numpy(file: BinaryIO, choose: PageChooser) -> Header:
    if file.read(2) == b"PK":
        archive = zipfile.ZipFile(file)
        names = ["xyz.npy"] if "xyz.npy" in archive.namelist() else archive.namelist()
        file = cast(BinaryIO, archive.open(names[choose(len(names))]))
    file.seek(0)
    is_short = npy.read_magic(file) == (1, 0)
    shape = (npy.read_array_header_1_0 if is_short else npy.read_array_header_2_0)(file)[0]
    if len(shape) not in (2, 3) or (len(shape) == 3 and shape[2] > 4):
        raise InputError(f"an array of shape {shape} is no picture.")
    file.seek(0)
    return Header(shape[0] * shape[1], lambda: Raw(*split_alpha(npy.read_array(file))))


Opener = Callable[[BinaryIO, PageChooser], Header]
FORMATS: dict[str, tuple[bytes, Opener]] = {
    "JPEG": (rb"\xff\xd8\xff", partial(_open_with_pillow, "Jpeg")),
    "PNG": (rb"\x89PNG", partial(_open_with_pillow, "Png")),
    "TIFF": (rb"II[*+]\0|MM\0[*+]", open_tiff),
    "WebP": (rb"RIFF....WEBP", partial(_open_with_pillow, "WebP")),
    "AVIF": (rb"....ftyp(....){0,8}?avi[fs]", partial(_open_with_pillow, "Avif")),
    "HEIC": (rb"....ftyp(hei[cxms]|hev[cx]|m[is]f1)", _open_heic),
    "BMP": (rb"BM.{13}\0\0\0", partial(_open_with_pillow, "Bmp")),
    "GIF": (rb"GIF8[79]a", partial(_open_with_pillow, "Gif")),
    "PNM": (rb"P[1-7]\s", _open_pnm),
    "NumPy": (rb"\x93NUMPY|PK\x03\x04.{26}[^/]{1,60}\.npy", _open_numpy),
}
SUFFIXES = {
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".tif", ".tiff", ".webp", ".avif", ".heic"),
    *(".heif", ".bmp", ".gif", ".pbm", ".pgm", ".ppm", ".pnm", ".pam", ".npy", ".npz"),
}
"""What is taken from a folder."""


def identify_format(start: bytes) -> tuple[str, Any]:
    if not start:
        raise InputError("the file is empty.")
    for name, (signature, opener) in FORMATS.items():
        if re.match(signature, start, re.DOTALL):
            return name, opener
    is_text = all(byte in b"\t\n\r" or byte >= 32 for byte in start)
    kind = "it holds text, not a picture" if is_text else "it is not a picture in a known format"
    raise InputError(f"{kind}. flowseg reads {', '.join(FORMATS)}.")
