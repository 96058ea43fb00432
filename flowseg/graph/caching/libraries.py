"""Installed libraries, which a cache key names by version rather than by code."""

import hashlib
import platform
import re
import sys
import sysconfig
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cache, lru_cache
from importlib import metadata
from pathlib import Path
from typing import Any

from flowseg.base import source

_STANDARD = Path(sysconfig.get_path("stdlib"))


@lru_cache(maxsize=4096)
def is_installed(file: str) -> bool:
    """Whether a file belongs to Python, flowseg or an installed library."""
    path = Path(file)
    in_site = not {"site-packages", "dist-packages"}.isdisjoint(path.parts)
    return in_site or path.is_relative_to(_STANDARD) or path.is_relative_to(source.ROOT)


def is_installed_module(namespace: Mapping[str, Any]) -> bool:
    package, file = str(namespace.get("__name__")).partition(".")[0], namespace.get("__file__")
    if package == "flowseg" or (file is None and package in sys.stdlib_module_names):
        return True
    return isinstance(file, str) and is_installed(file)


@cache
def base_versions() -> dict[str, str]:
    """What every result depends on: Python, and all that flowseg requires, directly or not."""
    python = {"python": f"{platform.python_version()} on {platform.machine()}"}
    # A copy that was never installed has no metadata, but its imports say the same.
    found = _with_requirements(["flowseg"]) or _with_requirements(
        name for each in source.library_names() for name in _providers().get(each, ())
    )
    return python | {name: found[name] for name in sorted(found) if name != "flowseg"}


def recorded_versions() -> dict[str, str]:
    """As run.json and study.json have them."""
    return {"flowseg": source.VERSION, **base_versions()}


@cache
def versions_behind(package: str) -> dict[str, str] | None:
    """The library that provides a top-level package and all it requires, if that can be told.

    Those that every result depends on are left out.
    """
    if package in ("flowseg", *sys.stdlib_module_names) or _canonical(package) in base_versions():
        return {}
    providers = _providers().get(package)
    found = _with_requirements(providers or (), known={"flowseg", *base_versions()})
    # With its list of file hashes: a library may be reinstalled under the same version.
    versions = {name: f"{version} ({_files_digest(name)})" for name, version in found.items()}
    return versions if providers else None


@cache
def optional_versions(*names: str) -> dict[str, str]:
    """Of the libraries that a built-in node needs, and all that they require."""
    return _with_requirements(names, known=base_versions()) if names else {}


def versions_of(names: Iterable[str]) -> dict[str, str | None]:
    """None for what is not installed."""
    return {name: (found := _header(name)) and found[0] for name in names}


def _with_requirements(names: Iterable[str], known: Collection[str] = ()) -> dict[str, str]:
    queue, versions = list(names), {}
    for name in map(_canonical, queue):
        if name not in versions and name not in known and (found := _header(name)):
            versions[name] = found[0]
            queue += found[1]
    return versions


def _header(name: str) -> tuple[str, list[str]] | None:
    """A distribution's version and what it requires. importlib would parse its whole README."""
    for found in _distributions(name):
        whole = found.read_text("METADATA") or found.read_text("PKG-INFO") or ""
        text = whole.partition("\n\n")[0]
        version = re.search(r"^Version: *(\S+)", text, re.MULTILINE)
        required = re.findall(
            r"^Requires-Dist: *([\w.-]+)(?!.*(?:extra|platform|os_name))", text, re.M
        )
        return version[1] if version else "unknown", required
    return None


def _files_digest(name: str) -> str:
    files = next(_distributions(name)).read_text("RECORD") or ""
    return hashlib.sha256(files.encode()).hexdigest()[:12]


def _distributions(name: str) -> Iterator[metadata.Distribution]:
    return iter(metadata.distributions(name=name))


def _canonical(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


@cache
def _providers() -> dict[str, list[str]]:
    return dict(metadata.packages_distributions())
