"""The hot loops compile to vector instructions."""

import platform

import pytest

from tests.helpers import python

SCRIPT = r"""
import re, numpy, flowseg
from flowseg import kernels
picture = numpy.random.default_rng(0).integers(0, 255, (40, 40, 3), numpy.uint8)
flowseg.load("kotera").add("blur", "gaussian_prefilter", features="lab").run(
    image=picture, keep=["blur"], cache=False
)
for kernel, operation in [
    (kernels.colour.coded_to_lab, "fdiv"),
    (kernels.filters.switching_median, "fcmp|minnum|minimum"),
    (kernels.filters.convolve, "fmul"),
    (kernels.gaussians.decide, "fmul"),
    (kernels.gaussians.lloyd, "fmul"),
]:
    (code,) = kernel.inspect_llvm().values()
    assert re.search(rf"({operation}).*<\d+ x float>", code), kernel
"""


@pytest.mark.skipif(
    platform.machine() not in ("x86_64", "aarch64", "arm64"), reason="no vector unit"
)
def test_the_pixel_kernels_vectorise(monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", "fresh")  # code from the disk cannot be inspected
    python("-c", SCRIPT)
