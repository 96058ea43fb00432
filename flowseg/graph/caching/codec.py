"""Values as JSON and raw arrays, which is all that the cache stores, and their content digests."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from flowseg.base import threads
from flowseg.graph.value import Value, qualified_name

Blob = NDArray[np.uint8]
_PIECE = 1 << 21
"""Large arrays are hashed in pieces of this many bytes, so that all cores can share the work."""


class UnstorableError(TypeError):
    """A value holds something that is neither an array nor JSON."""


def encode(content: Any, blobs: list[Blob], narrow: bool = True) -> Any:
    """Describe `content` as JSON, and append the bytes of its arrays to `blobs`.

    Unless they are to be `narrow`, those are views of the arrays.
    """
    if content is None or type(content) in (bool, int, float, str):
        return content
    if isinstance(content, Value):
        fields = {name: encode(part, blobs, narrow) for name, part in content.contents().items()}
        return {"value": qualified_name(type(content)), "fields": fields}
    if type(content) is tuple:
        return [encode(part, blobs, narrow) for part in content]
    if type(content) is dict and all(type(name) is str for name in content):
        return {"dict": {name: encode(part, blobs, narrow) for name, part in content.items()}}
    is_plain_array = type(content) is np.ndarray or isinstance(content, np.generic)
    if is_plain_array and content.dtype.kind in "biufcU":
        flat = np.ascontiguousarray(content).reshape(-1)
        flat = _narrowed(flat) if narrow else flat
        blobs.append(flat.view(np.uint8))
        shape = None if isinstance(content, np.generic) else content.shape
        dtypes = flat.dtype.str, content.dtype.str
        return {"blob": len(blobs) - 1, "dtypes": dtypes, "shape": shape}
    raise UnstorableError(f"a {type(content).__name__} cannot be stored as arrays and JSON")


def _narrowed(flat: NDArray[Any]) -> NDArray[Any]:
    """Ids in the fewest bytes that hold them, which is mostly one."""
    if flat.dtype != np.int32:
        return flat
    highest = flat.view(np.uint32).max(initial=0)
    return flat.astype(np.min_scalar_type(highest)) if highest < 2**16 else flat


def decode(tree: Any, blobs: Sequence[Blob], types: Mapping[str, type[Value]]) -> Any:
    """Undo `encode`. Only the classes in `types` are made: nothing is imported."""
    match tree:
        case list():
            return tuple(decode(part, blobs, types) for part in tree)
        case {"dict": parts}:
            return {name: decode(part, blobs, types) for name, part in parts.items()}
        case {"value": name, "fields": fields}:
            # Not through the constructor, which could transform the fields a second time.
            value = object.__new__(types[name])
            value.__setstate__(decode({"dict": fields}, blobs, types))
            return value
        case {"blob": index, "dtypes": (stored, dtype), "shape": shape}:
            flat = blobs[index].view(stored).astype(dtype, copy=False)
            return flat[0] if shape is None else flat.reshape(shape)
    return tree


def digest(content: Any) -> str:
    """Identify by content, with types, dtypes and shapes."""
    blobs: list[Blob] = []
    hasher = hashlib.sha256(json.dumps(encode(content, blobs)).encode())
    for blob in blobs:
        pieces = [blob[start : start + _PIECE] for start in range(0, blob.size, _PIECE)]
        hasher.update(
            b"".join(threads.each(lambda part: hashlib.sha256(part.data).digest(), pieces))
        )
    return hasher.hexdigest()


def digest_json(data: Any) -> str:
    return hashlib.sha256(json.dumps(data).encode()).hexdigest()
