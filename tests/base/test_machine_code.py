"""A full disk or a damaged file in Numba's own cache costs the cache, and not the run."""

import os
from pathlib import Path

import pytest

from tests.helpers import python

SCRIPT = """
import resource, signal, sys
if sys.argv[1:]:
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (int(sys.argv[1]),) * 2)
from flowseg.base.jit import kernel
@kernel
def plus(number):
    return number + {}
print(plus(1), sum(plus.compiled.stats.cache_hits.values()))
"""

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs resource limits")


def run(*file_limit):
    return python("-B", "script.py", *file_limit).split()


def flipped(content):
    middle = len(content) // 3
    return (
        content[:middle]
        + bytes(byte ^ 255 for byte in content[middle:][:8])
        + content[middle + 8 :]
    )


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
def test_a_damaged_file_is_a_miss_and_is_mended(suffix):
    Path("script.py").write_text(SCRIPT.format(1))
    run()
    for damage in (lambda content: b"", flipped):
        (path,) = Path().rglob(f"*.{suffix}")
        path.write_bytes(damage(path.read_bytes()))
        assert run() == ["2", "0"]
    assert run() == ["2", "1"]


def test_a_full_disk_neither_stops_the_run_nor_revives_older_code():
    Path("script.py").write_text(SCRIPT.format(1))
    assert run(0) == run() == ["2", "0"]
    Path("script.py").write_text(SCRIPT.format(20))
    assert run(2000) == run() == ["21", "0"]  # the index fits, and the code does not


def test_an_edit_to_a_helper_in_another_file_is_seen():
    script = "from flowseg.base.jit import kernel\nfrom helper import amount\n"
    Path("script.py").write_text(
        script + "@kernel\ndef twice(): return 2 * amount()\nprint(twice())"
    )
    for amount in (1, 20):
        helper = f"from flowseg.base.jit import inline\n@inline\ndef amount(): return {amount}"
        Path("helper.py").write_text(helper)
        assert run() == [str(2 * amount)]
