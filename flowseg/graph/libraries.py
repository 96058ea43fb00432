"""Installed libraries, which a cache key names by version rather than by code."""

import hashlib
import platform
import re
import sys
import sysconfig
from functools import cache, lru_cache
from importlib import metadata
from pathlib import Path

_STANDARD = Path(sysconfig.get_path("stdlib"))
_FLOWSEG = Path(__file__).parent.parent
_USED_BY_BUILT_INS = (
    *("numpy", "scipy", "numba", "llvmlite", "scikit-image"),
    *("pillow", "imagecodecs", "tifffile", "netpbmfile", "pi-heif"),
)


@lru_cache(maxsize=4096)
def is_installed(file: str) -> bool:
    """Whether a file belongs to Python, flowseg or an installed library."""
    path = Path(file)
    in_site = not {"site-packages", "dist-packages"}.isdisjoint(path.parts)
    return in_site or path.is_relative_to(_STANDARD) or path.is_relative_to(_FLOWSEG)


@cache
def base_versions() -> dict[str, str]:
    """What every result depends on."""
    python = {"python": f"{platform.python_version()} on {platform.machine()}"}
    found = {
        name: next(iter(metadata.distributions(name=name)), None) for name in _USED_BY_BUILT_INS
    }
    return python | {name: found.version for name, found in found.items() if found}


@cache
def versions_behind(package: str) -> dict[str, str] | None:
    """The library that provides a top-level package and all it requires, if that can be told."""
    if package in ("flowseg", *sys.stdlib_module_names, *_USED_BY_BUILT_INS):
        return {}
    queue = list(_providers().get(package, ()))
    versions: dict[str, str] = {}
    for name in queue:
        found = next(iter(metadata.distributions(name=name)), None)
        if found and name not in versions and name not in ("flowseg", *_USED_BY_BUILT_INS):
            # With its list of file hashes: a library may be reinstalled under the same version.
            files = hashlib.sha256((found.read_text("RECORD") or "").encode()).hexdigest()
            versions[name] = f"{found.version} ({files[:12]})"
            required = [line for line in found.requires or () if "extra ==" not in line]
            queue += [re.split(r"[^\w.-]", line)[0] for line in required]
    return versions if queue else None


@cache
def _providers() -> dict[str, list[str]]:
    return dict(metadata.packages_distributions())
