"""Signs in a user's node that it may depend on a file that no key covers.

Python reports the files that it opens, but not those that compiled code opens, nor a test of
whether one exists. So these signs err towards running the node.
"""

import mimetypes
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from flowseg.graph.fingerprint import Fingerprint
from flowseg.graph.plan import Task

_OPEN_THROUGH_PYTHON = {"numpy", "scipy", "numba", "skimage", "pydantic"}
_PROBES = {
    *("exists", "lexists", "is_file", "isfile", "is_dir", "isdir", "is_symlink", "islink"),
    *("stat", "lstat", "access", "getsize", "getmtime", "getctime", "getatime", "samefile"),
    *("readlink", "realpath", "which", "getcwd", "cwd"),
}
_WAYS_TO_OTHER_FILES = {
    *("__file__", "parent", "parents", "dirname", "with_name", "with_stem", "with_suffix"),
    *("splitext", "getcwd", "cwd", "home", "expanduser"),
}
_READER = re.compile(
    r"(^|_)(im)?(read|load)|^open(_|$|[A-Z])|(^|_)file($|_|name)|[a-z](File|Read|Load)"
    r"|^(Read|Load|Open|File|Path$|VideoCapture|from_pretrained)"
)
_DATA_SUFFIXES = {
    *mimetypes.types_map,
    *(".npy", ".npz", ".mat", ".onnx", ".pt", ".pth", ".pkl", ".yaml", ".yml", ".exr", ".dat"),
}


def sign_of_files(task: Task, found: Fingerprint) -> str | None:
    probes = found.names & _PROBES
    opens_unseen = bool(found.packages - _OPEN_THROUGH_PYTHON or "ctypes" in found.standard)
    if not (probes or opens_unseen):
        return None
    settings = {k: v for k, v in task.settings_json.items() if k not in task.node.path_settings}
    texts = sorted({*found.texts, *found.paths, *_texts_in(settings)})
    texts = [text for text in texts if re.search(r"\w", text) or text in found.paths]
    texts = [text for text in texts if not task.covers(text)]
    for text in texts:
        if os.path.isfile(text):  # noqa: PTH113  (it never raises)
            return f"it reads {text}"
    for text in texts:
        if text in found.paths or _is_a_folder(text, found) or _is_like_a_name(text, task, found):
            return f'it may read a file, as it has the text "{text}"'
    suspects = found.names & _WAYS_TO_OTHER_FILES
    if not task.node.path_settings:
        suspects |= probes | {name for name in found.names if opens_unseen and _READER.search(name)}
    return f"it may read a file, as it uses {min(suspects)}" if suspects else None


def _is_a_folder(text: str, found: Fingerprint) -> bool:
    """A plain word, such as "labels", may be a folder's name by chance."""
    could_be_meant = not text.isidentifier() or found.names & {"join", "Path", "sep"}
    return bool(could_be_meant) and os.path.isdir(text)  # noqa: PTH112


def _is_like_a_name(text: str, task: Task, found: Fingerprint) -> bool:
    """Whether it could be the end of a file's name, other than one that a setting covers."""
    if any(path.is_dir() for path in task.paths) and ".." not in text:
        return False
    is_suffix = bool(re.fullmatch(r"\.[A-Za-z]\w{1,4}", text))
    if is_suffix and task.node.path_settings and found.names & {"suffix", "endswith"}:
        return False
    return is_suffix or Path(text[-100:]).suffix.lower() in _DATA_SUFFIXES


def _texts_in(data: Any) -> Iterator[str]:
    if isinstance(data, str):
        yield data
    elif isinstance(data, dict | list):
        for part in data.values() if isinstance(data, dict) else data:
            yield from _texts_in(part)
