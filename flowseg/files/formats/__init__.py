"""One reader for each format, chosen by a file's first bytes and never by its name."""

import re
from collections.abc import Callable
from typing import BinaryIO

from flowseg.errors import InputError
from flowseg.files.formats.heif import open_avif, open_heic
from flowseg.files.formats.npy import open_numpy, open_numpy_bands
from flowseg.files.formats.pillow import open_bmp, open_gif, open_jpeg, open_webp
from flowseg.files.formats.png import open_png
from flowseg.files.formats.pnm import open_pnm
from flowseg.files.formats.tiff import open_tiff
from flowseg.files.formats.tiff_bands import open_tiff_bands
from flowseg.files.raw import CAMERA_RAW, Header, PageChooser

Opener = Callable[[BinaryIO, PageChooser], Header]
FORMATS: dict[str, tuple[bytes, Opener]] = {
    "JPEG": (rb"\xff\xd8\xff", open_jpeg),
    "PNG": (rb"\x89PNG", open_png),
    "TIFF": (rb"II[*+]\0|MM\0[*+]", open_tiff),
    "WebP": (rb"RIFF....WEBP", open_webp),
    "AVIF": (rb"....ftyp(....){0,8}?avi[fs]", open_avif),
    "HEIC": (rb"....ftyp(hei[cxms]|hev[cx]|m[is]f1)", open_heic),
    "BMP": (rb"BM.{13}\0\0\0", open_bmp),
    "GIF": (rb"GIF8[79]a", open_gif),
    "PNM": (rb"P[1-7]\s", open_pnm),
    "NumPy": (rb"\x93NUMPY|PK\x03\x04.{26}[^/]{1,60}\.npy", open_numpy),
}
BAND_FORMATS = {"TIFF": open_tiff_bands, "NumPy": open_numpy_bands}
"""Those that can hold any number of bands."""
SUFFIXES = {
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".tif", ".tiff", ".webp", ".avif", ".heic"),
    *(".heif", ".bmp", ".gif", ".pbm", ".pgm", ".ppm", ".pnm", ".pam", ".npy", ".npz"),
}
"""What is taken from a folder."""

# Canon's three, Olympus, Panasonic, Fujifilm, Minolta and Sigma. The rest are TIFFs.
_RAW_SIGNATURES = (
    rb"II\*\0....CR\x02|....ftypcrx |II....HEAPCCDR|IIR[OS]|MMOR|IIU\0|FUJIFILMCCD|\0MRM|FOVb"
)


def identify_format(start: bytes) -> tuple[str, Opener]:
    if not start:
        raise InputError("the file is empty.")
    if re.match(_RAW_SIGNATURES, start, re.DOTALL):
        raise InputError(CAMERA_RAW)
    for name, (signature, opener) in FORMATS.items():
        if re.match(signature, start, re.DOTALL):
            return name, opener
    is_text = all(byte in b"\t\n\r" or byte >= 32 for byte in start)
    kind = "it holds text, not a picture" if is_text else "it is not a picture in a known format"
    raise InputError(f"{kind}. flowseg reads {', '.join(FORMATS)}.")
