"""A job as bytes, with what it needs that a worker may not have on its disk."""

import io
import pickle
import sys
from collections.abc import Callable, Sequence
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from flowseg.base import source, threads
from flowseg.compose.catalogue import PLUGINS
from flowseg.errors import UsageError
from flowseg.graph.caching import patches
from flowseg.graph.caching.fingerprint import fingerprint
from flowseg.graph.caching.libraries import is_installed
from flowseg.graph.caching.named_files import contents_of
from flowseg.graph.plan import Plan

LOST = object()
"""In place of a result whose worker died."""


def patched_for(plan: Plan) -> list[str]:
    """The library functions that a user's code has replaced, of those that a plan may call."""
    packages = {package for node in plan.users_nodes for package in fingerprint(node).packages}
    return list(patches.in_modules(source.library_names()) | patches.in_packages(packages))


def pack(job: Callable[..., Any], paths: Sequence[Path] = ()) -> bytes:
    """With its plug-ins and their neighbours, and the contents of these paths in its settings."""
    import cloudpickle

    folders = {Path(plugin.__file__ or "").parent for plugin in PLUGINS.values()}
    for name, module in list(sys.modules.items()):
        file = getattr(module, "__dict__", {}).get("__file__")
        if not file or is_installed(file) or folders.isdisjoint(Path(file).parents):
            continue
        if name == module.__name__ and name != "__main__":
            cloudpickle.register_pickle_by_value(module)
    distinct = list(dict.fromkeys(paths))

    class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
        def persistent_id(self, thing: Any) -> int | None:
            return distinct.index(thing) if isinstance(thing, Path) and thing in distinct else None

    packed = io.BytesIO()
    try:
        pickle.dump([(path.name or "folder", _contents(path)) for path in distinct], packed)
        Pickler(packed).dump(job)
    except Exception as error:
        raise UsageError(f"A node cannot be sent to workers ({error}). Use --jobs 1.") from None
    return packed.getvalue()


def _contents(path: Path) -> dict[str, bytes | None]:
    """None stands for a folder."""
    return {name: None if each.is_dir() else each.read_bytes() for name, each in contents_of(path)}


@lru_cache(maxsize=2)
def _unpack(packed: bytes) -> tuple[Any, Any]:
    """The job, and the folder of its files, which lasts as long as this is held."""
    stream = io.BytesIO(packed)
    sent, paths = pickle.load(stream), []
    folder = TemporaryDirectory(prefix="flowseg-") if sent else None
    for index, (name, contents) in enumerate(sent):
        paths.append(Path(folder.name if folder else "", str(index), name))
        paths[-1].parent.mkdir()
        for inner, content in contents.items():
            if content is None:
                (paths[-1] / inner).mkdir(exist_ok=True)
            else:
                (paths[-1] / inner).write_bytes(content)

    class Unpickler(pickle.Unpickler):
        def persistent_load(self, index: int) -> Path:
            return paths[index]

    return Unpickler(stream).load(), folder


def work(packed: bytes, budget: int, item: Any) -> Any:
    job, _files = _unpack(packed)
    with threads.limit(budget):
        return job(item)
