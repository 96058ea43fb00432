"""The disk cache: one file an entry, written atomically and checked on every read.

An entry is a checksum line, a line of JSON, and then raw arrays with checksums of their own.
Nothing here raises for a fault of the disk: a bad entry is a miss, and a failed write is dropped.
"""

import json
import os
import re
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from secrets import token_hex
from typing import Any, BinaryIO, NamedTuple

import numpy as np
import platformdirs
from pydantic import ByteSize, TypeAdapter, ValidationError
from xxhash import xxh3_128_hexdigest as checksum

from flowseg.errors import UsageError
from flowseg.graph.caching.codec import Blob

_OWN_FILE = re.compile(r"[0-9a-f]{64}\.(flowseg|[0-9a-f]{32}\.partial)")
_TALLY = "flowseg.tally"
"""A file with one byte for each block written, so that no write has to scan the folder."""
_BLOCK = 4096
_ABANDONED_SECONDS = 3600


def parse_size(text: str) -> int:
    """Bytes, from text such as "500MB"."""
    try:
        return int(TypeAdapter(ByteSize).validate_python(text))
    except ValidationError:
        raise UsageError(f'"{text}" is not a size. Write one as in 500MB or 2GB.') from None


def _default_folder() -> Path:
    return Path(os.environ.get("FLOWSEG_CACHE_DIR") or platformdirs.user_cache_dir("flowseg"))


def _default_limit() -> int:
    text = os.environ.get("FLOWSEG_CACHE_LIMIT")
    return parse_size(text) if text else 5_000_000_000


class Usage(NamedTuple):
    entries: int
    bytes: int


@dataclass(frozen=True)
class Cache:
    """A folder of entries that any number of processes may share."""

    folder: Path = field(default_factory=_default_folder)
    limit: int = field(default_factory=_default_limit)
    """In bytes. Past it, the entries used least recently are deleted."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "folder", Path(self.folder).expanduser().absolute())

    def _path(self, name: str) -> str:
        # As text: pathlib would cost more than the write of a small entry.
        return f"{self.folder}/entries/{name}"

    def peek(self, key: str) -> Any:
        """An entry's JSON, without reading its arrays. None is a miss."""
        try:
            with open(self._path(f"{key}.flowseg"), "rb") as file:
                data = _read_header(file, key)["data"]
        except (OSError, ValueError):
            return None
        with suppress(OSError):
            os.utime(file.name)
        return data

    def read(self, key: str) -> tuple[Any, list[Blob]] | None:
        try:
            with open(self._path(f"{key}.flowseg"), "rb") as file:
                header = _read_header(file, key)
                blobs = [_read_blob(file, *described) for described in header["blobs"]]
        except (OSError, ValueError):
            return None
        return header["data"], blobs

    def write(self, key: str, data: Any, blobs: Sequence[Blob] = ()) -> None:
        described = [(blob.size, checksum(blob.data)) for blob in blobs]
        header = json.dumps({"key": key, "data": data, "blobs": described}).encode() + b"\n"
        header = checksum(header).encode() + b"\n" + header
        size = len(header) + sum(blob.size for blob in blobs)
        if size > self.limit:
            return
        partial = self._path(f"{key}.{token_hex(16)}.partial")
        try:
            with self._create(partial) as file:
                file.writelines([header, *(blob.data for blob in blobs)])
            os.replace(partial, self._path(f"{key}.flowseg"))
            self._count(size)
        except OSError:
            with suppress(OSError):
                os.unlink(partial)

    def _create(self, path: str) -> BinaryIO:
        try:
            return open(path, "wb", _BLOCK)
        except FileNotFoundError:
            # Entries are made from users' pictures, so other accounts stay out.
            Path(path).parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            return open(path, "wb", _BLOCK)

    def _count(self, size: int) -> None:
        with open(self._path(_TALLY), "ab", buffering=0) as tally:
            tally.write(bytes(_blocks(size)))
            is_full = tally.tell() * _BLOCK > self.limit
        if is_full:
            self.prune(self.limit * 9 // 10)

    def _files(self) -> list[tuple[float, int, Path]]:
        """The last use, size and path of each of our own files, oldest first."""
        found = []
        with suppress(OSError), os.scandir(self.folder / "entries") as entries:
            for entry in entries:
                if _OWN_FILE.fullmatch(entry.name):
                    with suppress(OSError):  # another process may be evicting
                        stat = entry.stat()
                        found.append((stat.st_mtime, stat.st_size, Path(entry.path)))
        return sorted(found)

    def usage(self) -> Usage:
        files = self._files()
        return Usage(len(files), sum(size for _, size, _ in files))

    def prune(self, limit: int | None = None) -> Usage:
        """Delete down to `limit` bytes (by default the cache's own), and say what went."""
        limit = self.limit if limit is None else limit
        files = self._files()
        blocks = sum(_blocks(size) for _, size, _ in files)
        deleted = []
        for used, size, path in files:
            is_abandoned = path.suffix == ".partial" and time.time() - used > _ABANDONED_SECONDS
            if blocks * _BLOCK > limit or is_abandoned:
                with suppress(OSError):
                    path.unlink(missing_ok=True)
                    blocks -= _blocks(size)
                    deleted.append(size)
        with suppress(OSError):
            os.truncate(self._path(_TALLY), blocks)
        return Usage(len(deleted), sum(deleted))

    def clear(self) -> Usage:
        return self.prune(0)


def _blocks(size: int) -> int:
    return size // _BLOCK + 1


def _read_header(file: BinaryIO, key: str) -> Any:
    expected, line = file.readline(40).strip(), file.readline()
    if checksum(line).encode() != expected or (header := json.loads(line))["key"] != key:
        raise ValueError("damaged entry")
    return header


def _read_blob(file: BinaryIO, size: int, expected: str) -> Blob:
    blob = np.fromfile(file, np.uint8, size)
    if checksum(blob.data) != expected:
        raise ValueError("damaged entry")
    return blob


def as_disk_cache(given: Cache | str | Path | bool | None) -> Cache | None:
    """True is the usual folder."""
    if isinstance(given, str | Path):
        return Cache(Path(given))
    if given and not isinstance(given, Cache | bool):
        raise UsageError(
            f"A cache is True, False, a folder, Cache() or MemoryCache(), not {given}."
        )
    return Cache() if given is True else given or None
