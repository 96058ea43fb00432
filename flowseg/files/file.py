"""An input file. Its bytes are read once, so that what is hashed is what is decoded."""

import hashlib
import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, BinaryIO, cast

from flowseg.errors import USE_BANDS, BandsError, InputError
from flowseg.files.cubes import Cube
from flowseg.files.formats import BAND_FORMATS, identify_format
from flowseg.files.raw import Header, Raw, upright
from flowseg.files.reading_options import Reading, ReadingOptions

_NUMBERS_A_PIXEL = 4


class _FileError(InputError):
    """Its message has its file's name already."""


class File:
    """A path, with how to read it: `File("stack.tif", page=2, bits=12)`."""

    def __init__(
        self,
        path: str | os.PathLike[str],
        page: int | None = None,
        max_megapixels: float | None = None,
        *,
        bits: int | None = None,
        band_axis: Any = None,
        mask_keeps: Any = None,
    ) -> None:
        self.path, self.is_partner = path, False
        options = {"page": page, "bits": bits, "band_axis": band_axis, "mask_keeps": mask_keeps}
        self.reading = Reading.of(
            cast(ReadingOptions, options | {"max_megapixels": max_megapixels})
        )

    @classmethod
    def under(
        cls, reading: Reading, path: str | os.PathLike[str], *, is_partner: bool = False
    ) -> "File":
        """A partner, such as a mask, that has only one page serves every page of its picture."""
        file = cls(path)
        file.reading, file.is_partner = reading, is_partner
        return file

    def __str__(self) -> str:
        return os.fspath(self.path)

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """Put the file's name on any InputError."""
        try:
            yield
        except _FileError:
            raise
        except InputError as error:
            raise _FileError(f"{self}: {error}") from None

    def read(self) -> bytes:
        """The file's bytes, which it keeps from now on."""
        return self._content

    @cached_property
    def _content(self) -> bytes:
        try:
            with Path(self.path).open("rb") as stream, self.blamed():
                size = os.fstat(stream.fileno()).st_size
                if size > 20_000_000 and self.is_picture:
                    self._refuse_early(stream, size)
                    stream.seek(0)
                return stream.read()
        except OSError as error:
            raise _FileError(f"{self}: cannot be read: {error.strerror}.") from None

    def _refuse_early(self, stream: BinaryIO, size: int) -> None:
        """A huge picture is not read to its end. What may be bands is, if it is not too large."""
        try:
            self._header(stream)
        except BandsError as error:
            if size > 8e6 * _NUMBERS_A_PIXEL * self.reading.max_megapixels:
                raise InputError(f"{error} They would be past --max-megapixels.") from None

    @property
    def is_picture(self) -> bool:
        return Path(self.path).suffix.lower() not in (".mat", ".json")

    @cached_property
    def sha256(self) -> str:
        return hashlib.sha256(self.read()).hexdigest()

    def decode(self) -> Raw:
        """The samples, turned upright."""
        with self.blamed():
            name, header = self._header(io.BytesIO(self.read()))
            with _decoding(name):
                raw = header.decode()
        planes = {"samples": raw.samples, "alpha": raw.alpha, "present": raw.present}
        turned: Any = {n: upright(p, raw.orientation) for n, p in planes.items() if p is not None}
        return replace(raw, **turned)

    def decode_bands(self) -> Cube:
        """All its channels, as stored."""
        with self.blamed():
            name, _ = identify_format(self.read()[:128])
            if name not in BAND_FORMATS:
                return Cube.of_picture(self.decode())
            with _decoding(name):
                stream, axis = io.BytesIO(self.read()), self.reading.band_axis
                header = BAND_FORMATS[name](stream, self._choose_plane, axis)
                if header:
                    self._require_within_limit(
                        header.numbers / _NUMBERS_A_PIXEL, "counting four bands as a pixel, "
                    )
                    return header.decode()
            return Cube.of_picture(self.decode())

    def _header(self, stream: BinaryIO) -> tuple[str, Header]:
        name, opener = identify_format(stream.read(128))
        stream.seek(0)
        with _decoding(name):
            header = opener(stream, self._choose_page)
        self._require_within_limit(header.pixels)
        return name, header

    def _require_within_limit(self, pixels: float, how: str = "") -> None:
        if pixels > self.reading.max_megapixels * 1e6:
            raise InputError(
                f"{how}{pixels / 1e6:.4g} megapixels is past the limit of "
                f"{self.reading.max_megapixels:g}. Raise it with --max-megapixels."
            )

    def _choose_page(self, pages: int) -> int:
        try:
            return self._choose_plane(pages)
        except InputError as error:
            raise (error if self.reading.page else BandsError(f"{error} {USE_BANDS}")) from None

    def _choose_plane(self, pages: int) -> int:
        page = None if self.is_partner and pages == 1 else self.reading.page
        if page is None and pages > 1:
            raise InputError(f"it has {pages} pages. Choose one with --page N (page=N in Python).")
        if page is not None and page > pages:
            raise InputError(f"it has no page {page}, only 1 to {pages}.")
        return (page or 1) - 1


@contextmanager
def _decoding(name: str) -> Iterator[None]:
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:  # each library has errors of its own
        cause = " ".join(str(error).split()) or type(error).__name__
        raise InputError(f"this {name} file is cut off or damaged ({cause}).") from None
