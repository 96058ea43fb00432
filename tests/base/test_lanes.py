import numpy as np

from flowseg.base.jit import kernel
from flowseg.base.lanes import WIDTH, greater, lesser, load, root, spread, store, total, where


@kernel
def mixed(numbers, out, whole):
    a, b = load(numbers, 1), load(numbers, 1 + WIDTH)
    store(out, 0, (a + b) * (2 - a) / b)
    store(out, WIDTH, where((a < b) & (a > 3) & (b <= 8), root(a), -1))
    store(out, 2 * WIDTH, lesser(a, b) - greater(a, spread(5)))
    store(whole, 0, a)
    return total(a)


def test_lanes_do_what_numpy_does():
    numbers = np.random.default_rng(0).uniform(1, 9, 2 * WIDTH + 1).astype(np.float32)
    out, whole = np.empty((3, WIDTH), np.float32), np.empty(WIDTH, np.int32)
    a, b = numbers[1:].reshape(2, WIDTH)
    assert np.isclose(mixed(numbers, out, whole), a.sum())
    chosen = np.where((a < b) & (a > 3) & (b <= 8), np.sqrt(a), -1)
    assert np.allclose(out, [(a + b) * (2 - a) / b, chosen, np.minimum(a, b) - np.maximum(a, 5)])
    assert np.array_equal(whole, a.astype(np.int32))
