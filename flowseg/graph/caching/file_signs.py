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

from flowseg.graph.caching.fingerprint import Fingerprint
from flowseg.graph.plan import Task

_OPEN_THROUGH_PYTHON = {"numpy", "scipy", "numba", "skimage", "pydantic"}
"""All but a few of their readers, which are known by the file names that they are given."""
_PROBES = {
    *("exists", "lexists", "is_file", "isfile", "is_dir", "isdir", "is_symlink", "islink", "glob"),
    *("getsize", "getmtime", "getctime", "getatime", "samefile", "readlink", "realpath", "rglob"),
}
_PLAIN_WORDS = {"stat", "lstat", "access", "which", "getcwd", "cwd"}
"""Probes too, in a node that handles paths."""
_WAYS_TO_OTHER_FILES = {
    *("parent", "parents", "dirname", "with_name", "with_stem", "with_suffix", "stem", "splitext"),
    *("removesuffix", "rsplit", "rpartition", "getcwd", "cwd", "home", "expanduser"),
}
_READER = re.compile(
    r"(^|_)(im|mm)?(read|load(?!s$))|^open(_|$|[A-Z])|(^|_|from)file($|_|name)|fromtxt|fromregex"
    r"|[a-z](File|Read|Load)|^(Read|Load|Open|File|VideoCapture|from_pretrained)"
)
_PATH_MODULES = {"os", "posix", "nt", "posixpath", "ntpath", "pathlib", "shutil"}
_DATA_SUFFIXES = {
    *mimetypes.types_map,
    *(".npy", ".npz", ".mat", ".onnx", ".pt", ".pth", ".pkl", ".yaml", ".yml", ".exr", ".dat"),
}


def sign_of_files(task: Task, found: Fingerprint) -> str | None:
    handles_paths = bool(found.paths or found.standard & _PATH_MODULES or task.paths)
    probes = found.names & (_PROBES | _PLAIN_WORDS if handles_paths else _PROBES)
    readers = set(filter(_READER.search, found.names))
    opens_unseen = bool(found.packages - _OPEN_THROUGH_PYTHON or "ctypes" in found.standard)
    if not (probes or readers or opens_unseen):
        return None
    settings = {k: v for k, v in task.settings_json.items() if k not in task.node.path_settings}
    texts = {text for text in (*found.texts, *_texts_in(settings)) if re.search(r"\w", text)}
    uncovered = sorted(text for text in texts | found.paths if not task.covers(text))
    for text in uncovered:
        if os.path.isfile(text):  # noqa: PTH113  (it never raises)
            return f"it reads {text}"
    for text in uncovered:
        if text in found.paths or _could_name_a_file(text, texts, task, found):
            return f'it may read a file, as it has the text "{text}"'
    suspects = found.names & {"__file__", *(_WAYS_TO_OTHER_FILES if handles_paths else ())}
    # A path setting accounts for the functions that would read it. So does one that is unset,
    # unless another setting has text from which a name could be made.
    if not (task.paths or (task.node.path_settings and not any(_texts_in(settings)))):
        suspects |= probes | (readers if opens_unseen else set())
    return f"it may read a file, as it uses {min(suspects)}" if suspects else None


def _could_name_a_file(text: str, texts: set[str], task: Task, found: Fingerprint) -> bool:
    """Whether it could be part of the name of a file that no setting covers."""
    # A plain word, such as "labels", may be a folder's name by chance.
    if (not text.isidentifier() or found.names & {"join", "Path", "sep"}) and os.path.isdir(text):  # noqa: PTH112
        return True
    if found.names & {"replace", "sub"} and any(text in str(path) for path in task.paths):
        return True
    is_suffix = bool(re.fullmatch(r"\.[A-Za-z]\w{1,4}", text))
    is_whole_name = text.count(" ") < 2 and Path(text[-100:]).suffix.lower() in _DATA_SUFFIXES
    if not (is_suffix or is_whole_name):
        return False
    if folders := [path for path in task.paths if path.is_dir()]:
        if "/" in text.strip("/"):
            return ".." in text or not any((each / text.strip("/")).exists() for each in folders)
        # It is taken to be in one of them, unless it also completes a name in the working folder.
        return any(name.startswith(tuple(texts)) and name.endswith(text) for name in os.listdir())  # noqa: PTH208
    other_uses = {"imencode", *(("suffix", "endswith") if task.node.path_settings else ())}
    return not (is_suffix and found.names & other_uses)


def _texts_in(data: Any) -> Iterator[str]:
    if isinstance(data, str):
        yield data
    elif isinstance(data, dict | list):
        for part in data.values() if isinstance(data, dict) else data:
            yield from _texts_in(part)
