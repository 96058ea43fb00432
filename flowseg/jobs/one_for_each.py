"""Masks, truths and other inputs that are given in a dict, a list or a stack."""

import os
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from flowseg.jobs.listing import as_file_name, is_several


def is_one_for_each(given: Any, pictures: int) -> bool:
    """Or else it is one for all the pictures."""
    if isinstance(given, np.ndarray):
        has_planes = given.ndim > 3 or (given.ndim == 3 and given.shape[2] > 4)
        return has_planes and len(given) > 1 and pictures > 1
    if isinstance(given, list | tuple):
        are_rows = (isinstance(part, list | np.ndarray) and np.ndim(part) == 1 for part in given)
        return not any(are_rows)
    return is_several(given) and not isinstance(given, set | frozenset)


def by_name(given: Mapping[str, Any], paths: Mapping[str, Path]) -> dict[str, Any]:
    """For each picture, from what it is paired as: by its path, else its file name, else its stem.

    What several pictures have counts for none of them.
    """
    known = {_in_full(key): partner for key, partner in given.items()} | dict(given)
    keys = {name: [_in_full(str(path)), path.name, path.stem] for name, path in paths.items()}
    uses = Counter(key for own in keys.values() for key in set(own))
    found = {}
    for name, own in keys.items():
        usable = [name, *(key for key in own if uses[key] == 1)]
        found[name] = next((known[key] for key in usable if key in known), None)
    return found


def _in_full(name: str) -> str:
    return os.path.realpath(as_file_name(name.replace("\0", "")))
