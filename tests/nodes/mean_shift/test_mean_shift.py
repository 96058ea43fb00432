import numpy as np
from hypothesis import given

from flowseg import nodes
from tests.helpers import features_of, seeds


@given(seeds)
def test_one_step_of_mean_shift_is_the_mean_of_the_joint_window(seed):
    data = np.random.default_rng(seed).normal(0, 3, (2, 9, 11)).astype(np.float32)
    shifted = nodes.mean_shift_filter(features_of(data), radius=3, bandwidth=4, rounds=1).data
    rows, columns = np.indices((9, 11))
    for y, x in [(0, 0), (4, 5), (8, 7)]:
        is_near = (np.hypot(rows - y, columns - x) <= 3) & (
            np.linalg.norm(data - data[:, y, x, None, None], axis=0) <= 4
        )
        np.testing.assert_allclose(shifted[:, y, x], data[:, is_near].mean(axis=1), atol=1e-4)
