import numpy as np
import pytest
import scipy.stats

from flowseg.studies.statistics import Measure, effects


@pytest.mark.parametrize("size", [2, 5, 80])
def test_intervals_agree_with_scipys_paired_t_test(size):
    random = np.random.default_rng(0)
    values = random.normal(0, 5, size) + random.normal([[0], [0.3]], 1, (2, size))
    found = Measure(values, np.ones_like(values)).difference([(1, 0)])
    assert found.mean == pytest.approx(np.mean(values[1] - values[0]))
    assert found[1:3] == pytest.approx(scipy.stats.ttest_rel(*values[::-1]).confidence_interval())


@pytest.mark.parametrize("size", [2, 3, 5, 20, 100])
@pytest.mark.parametrize("weights", [[1], range(4, 10)], ids=["equal", "as for covering"])
def test_one_interval_in_twenty_excludes_a_true_zero(size, weights):
    random, trials, clear = np.random.default_rng(size), 6000, 0
    for _ in range(trials):
        values = random.normal(0, 5, size) + random.normal(0, 1, (2, size))
        measure = Measure(values, np.tile(random.choice(weights, size), (2, 1)).astype(float))
        clear += measure.difference([(1, 0)]).is_clear
    assert 0.04 <= clear / trials <= 0.06


def test_one_image_gives_no_interval_and_equal_variants_no_difference():
    assert not Measure(np.array([[0.0], [1]]), np.ones((2, 1))).difference([(1, 0)]).is_clear
    same = np.tile(np.random.default_rng(0).random(7), (2, 1))
    assert Measure(same, same).difference([(1, 0)]) == pytest.approx((0, 0, 0, 1), abs=1e-12)
    assert not Measure(same, same).difference([(1, 0)]).is_clear


def test_effects_recover_an_additive_model():
    levels = dict(enumerate({"a": a, "b": b} for a in "xy" for b in "pqr"))
    worth = {"x": 0, "y": 2, "p": 0, "q": 10, "r": -5}
    values = np.array(
        [sum(map(worth.get, chosen.values())) + np.arange(4.0) for chosen in levels.values()]
    )
    found = {
        e.level: e.difference.mean for e in effects(Measure(values, np.ones_like(values)), levels)
    }
    assert found == pytest.approx({"y": 2, "q": 10, "r": -5})
