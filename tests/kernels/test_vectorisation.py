"""The hot loops compile to vector instructions."""

import platform

import pytest

from tests.helpers import python

SCRIPT = r"""
import re, numpy, flowseg
from flowseg.kernels import centres, cielab, convolution, counting, gaussians
from flowseg.nodes.features import bilateral_prefilter, median_prefilter
from flowseg.nodes.ichimura import mrf_kernels, to_munsell
from flowseg.nodes.colours import favour_rare
from flowseg.nodes.sampling import interiors
picture = numpy.random.default_rng(0).integers(0, 255, (40, 40, 3), numpy.uint8)
for name in ("colours", "kotera", "ichimura-full", "regions"):
    flowseg.load(name).run(image=picture, cache=False)
for kernel, operation in [
    (cielab.coded_to_lab, "fdiv"),
    (to_munsell._lab_to_munsell, "sqrt"),
    (median_prefilter._switching_median, "fcmp|minnum|minimum"),
    (convolution.convolve, "fmul"),
    (convolution.add_squared_gradients, "fmul"),
    (counting.count_cells, "fmul"),
    (gaussians.cheapest_components, "fmul"),
    (centres.lloyd, "fmul"),
    (bilateral_prefilter._filter_rows, "fdiv"),
    (interiors._weigh, "fdiv"),
    (favour_rare._add_nearby, "fmul"),
    (mrf_kernels.settle_interiors, "xor|icmp"),
]:
    for code in kernel.compiled.inspect_llvm().values() or [""]:
        assert re.search(rf"({operation}).*<\d+ x (float|i32)>", code), kernel
"""


@pytest.mark.skipif(
    platform.machine() not in ("x86_64", "aarch64", "arm64"), reason="no vector unit"
)
def test_the_pixel_kernels_vectorise(monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", "fresh")  # code from the disk cannot be inspected
    python("-c", SCRIPT)
