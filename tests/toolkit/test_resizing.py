import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from flowseg.base import threads
from flowseg.toolkit import resizing
from flowseg.values import Labels
from tests.helpers import features_of

sides = st.integers(1, 20)


@given(sides, sides, sides, sides, st.booleans())
def test_shrinking_averages_the_valid_pixels_whose_centres_lie_in_each(a, b, c, d, is_masked):
    small, large = zip(sorted((a, b)), sorted((c, d)))
    random = np.random.default_rng(0)
    data, valid = random.normal(size=(2, *large)), random.random(large) < (0.5 if is_masked else 1)
    given = features_of(np.where(valid, data, np.nan), valid if is_masked else None)
    found = resizing.shrunken(given, small)
    rows, columns = ((2 * np.arange(n) + 1) * m // (2 * n) for n, m in zip(large, small))
    for y, x in np.ndindex(small):
        inside = np.outer(rows == y, columns == x) & valid
        assert found.valid[y, x] == inside.any()
        if inside.any():
            assert found.data[:, y, x] == pytest.approx(data[:, inside].mean(axis=1), abs=1e-5)


@pytest.mark.parametrize("cores", [1, 3])
def test_borders_land_on_true_edges_across_the_seams_of_tiles(cores):
    rows, columns = np.indices((900, 1300))
    truth = 1 + (rows > 450 + 90 * np.sin(columns / 70)) + 2 * (columns + rows / 3 > 600)
    features = features_of(np.stack([40.0 * (truth % 2), 40.0 * (truth > 2)]))
    with threads.limit(cores):
        found = resizing.enlarged(Labels(truth[2::5, 2::5]), features).ids
    blocky = truth[2::5, 2::5].repeat(5, axis=0).repeat(5, axis=1)
    assert (found != truth).sum() < (blocky != truth).sum() / 4
