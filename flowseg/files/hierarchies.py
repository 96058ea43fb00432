"""Hierarchies in files: Berkeley's ucm2, and the hierarchy.npz that `--keep hierarchy` writes."""

import io
from pathlib import Path
from typing import Any

import numpy as np
import scipy

from flowseg.errors import InputError, LawError
from flowseg.files.file import File
from flowseg.values import Hierarchy

SUFFIXES = (".mat", ".npz")


def is_hierarchy(path: Path) -> bool:
    return path.suffix.lower() == ".mat" or path.name == "hierarchy.npz"


def read_hierarchy(file: File) -> Hierarchy:
    content = file.read()
    stream: Any = io.BytesIO(content)
    try:
        if content.startswith(b"MATLAB"):
            return from_ucm(scipy.io.loadmat(stream)["ucm2"])
        with np.load(stream) as stored:
            ends_at_one = bool(stored.get("ends_at_one", False))
            arrays = stored["ids"], stored["merges"], stored["levels"], stored.get("mask")
        hierarchy = Hierarchy(*arrays, ends_at_one)
        hierarchy.check()
        if max(hierarchy.ids.max(), hierarchy.merges.max(initial=0)) > hierarchy.ids.size:
            raise InputError("its ids are higher than it has pixels. Number them from 1.")
    except (InputError, LawError) as error:
        raise InputError(f"{file}: {error}") from None
    except Exception as error:
        raise InputError(f"{file}: it holds neither a ucm2 nor a hierarchy ({error!r}).") from None
    return hierarchy


def from_ucm(ucm: Any) -> Hierarchy:
    """From a grid of 2n + 1, with pixels at odd places and the borders' strengths between."""
    if ucm.ndim != 2 or min(ucm.shape) < 3 or not (ucm.shape[0] % 2 and ucm.shape[1] % 2):
        raise InputError(f"a ucm2 has 2n + 1 rows and columns, and this has {ucm.shape}.")
    if not (ucm.min() >= 0 and ucm.max() <= 1):
        raise InputError("a ucm2's strengths lie between 0 and 1. Scale this one.")
    is_open = ucm[1:-1, 1:-1] == 0
    is_open[::2, ::2], is_open[1::2, 1::2] = True, False
    ids = scipy.ndimage.label(is_open)[0][::2, ::2].astype(np.int64)

    across = ids[:, :-1], ids[:, 1:], ucm[1::2, 2:-1:2]
    down = ids[:-1], ids[1:], ucm[2:-1:2, 1::2]
    ones, others, levels = (np.append(*parts) for parts in zip(across, down))
    borders = np.flatnonzero(ones != others)
    borders = borders[np.argsort(levels[borders], kind="stable")]
    _, first = np.unique(ones[borders] * (ids.max() + 1) + others[borders], return_index=True)
    sets, merges, heights = scipy.cluster.hierarchy.DisjointSet(range(ids.max() + 1)), [], []
    for border in borders[np.sort(first)]:
        roots = {sets[ones[border]], sets[others[border]]}
        if sets.merge(ones[border], others[border]):
            kept = sets[ones[border]]
            merges.append((kept, *roots - {kept}))
            heights.append(levels[border])
    return Hierarchy(
        ids.astype(np.int32), np.reshape(merges, (-1, 2)), np.array(heights), ends_at_one=True
    )
