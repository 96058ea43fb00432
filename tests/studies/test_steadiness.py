from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import flowseg
from flowseg import nodes
from flowseg.errors import PipelineError
from flowseg.values import Image, Labels
from tests.helpers import coffee

SCORES = ["unsteady_share", "same_count"]
ids = arrays(np.int32, (7, 8), elements=st.integers(0, 3))


@given(ids, ids)
def test_agreement_is_that_of_the_best_of_all_matchings(one, other):
    found = nodes.compare_reruns(Labels(one), Labels(other[2:-2, 2:-2]), *[Labels(other)] * 3)
    agreeing = [np.take(order, one) == other for order in permutations(range(4))]
    cropped = max(each[2:-2, 2:-2].mean() for each in agreeing)
    assert found.agreements == pytest.approx([cropped, *[max(map(np.mean, agreeing))] * 3])
    assert found.classes_gained[1] == len({*other.flat} - {0}) - len({*one.flat} - {0})


def test_the_changes_are_there_and_are_slight():
    picture = coffee(2).clip(1, 254)
    cropped, *others = nodes.change_invisibly(Image(picture))
    assert (cropped.pixels == picture[2:-2, 2:-2]).all()
    resaved, noisy, darker = (each.pixels - picture.astype(int) for each in others)
    assert 0 < abs(resaved).mean() < 4
    assert (np.unique(noisy).tolist(), np.unique(darker).tolist()) == ([-1, 0, 1], [-1])


def summary_of(node, pictures, **study):
    pipeline = flowseg.Pipeline({"image": Image}).add("only", node, image="image")
    pipeline.output(labels="only").save("mine.yaml")
    study = {"pipeline": "mine.yaml", "scores": SCORES, **study}
    (row,) = flowseg.ablate(study, "out", images=pictures, jobs=1).summary.rows()
    return [row[name] for name in SCORES]


def test_a_study_reports_a_planted_cliff():
    @flowseg.node
    def cliff(image: Image) -> Labels:
        """Two classes, unless the picture is darkened."""
        is_right = np.indices(image.shape)[1] >= image.shape[1] // 2
        return Labels(1 + (is_right & (image.pixels.mean() > 99.5)))

    pictures = [np.full((32, 32, 3), level, np.uint8) for level in (100, 150)]
    assert summary_of(cliff, pictures) == [1 / 8, 7 / 8]


def test_each_repeat_is_compared_under_its_own_seed():
    @flowseg.node
    def banded(image: Image, *, seed: int = 0) -> Labels:
        return Labels(np.indices(image.shape)[0] % (seed + 2) + 1)

    assert summary_of(banded, [coffee(8)], repeats=3) == [0, 1]


def test_labels_that_cannot_be_made_again_are_refused():
    labels = np.ones((8, 8), int)
    with pytest.raises(PipelineError, match="makes its labels from one Image"):
        flowseg.score(labels, labels, scores=SCORES, inputs={"image": coffee()[:8, :8]})
