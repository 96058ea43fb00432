"""The hot loops compile to vector instructions."""

import platform

import pytest

from tests.helpers import python

SCRIPT = r"""
import re, numpy, flowseg
from flowseg import kernels
picture = numpy.random.default_rng(0).integers(0, 255, (40, 40, 3), numpy.uint8)
for name in ("kotera", "ichimura-full", "regions"):
    flowseg.load(name).run(image=picture, cache=False)
for kernel, operation in [
    (kernels.colour.coded_to_lab, "fdiv"),
    (kernels.colour.lab_to_munsell, "sqrt"),
    (kernels.filters.switching_median, "fcmp|minnum|minimum"),
    (kernels.filters.convolve, "fmul"),
    (kernels.filters.add_squared_gradient, "fmul"),
    (kernels.cells.count_cells, "fmul"),
    (kernels.gaussians.decide, "fmul"),
    (kernels.gaussians.lloyd, "fmul"),
    (kernels.refining.settle_interiors, "xor|icmp"),
]:
    (code,) = kernel.inspect_llvm().values()
    assert re.search(rf"({operation}).*<\d+ x (float|i32)>", code), kernel
"""


@pytest.mark.skipif(
    platform.machine() not in ("x86_64", "aarch64", "arm64"), reason="no vector unit"
)
def test_the_pixel_kernels_vectorise(monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", "fresh")  # code from the disk cannot be inspected
    python("-c", SCRIPT)
