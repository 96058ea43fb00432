"""A deliberately broken node for each check and each law."""

import itertools
import random
from typing import Annotated, Literal, TypeVar

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import Field

import flowseg
from flowseg import nodes
from flowseg.errors import InputError, UsageError
from flowseg.testing import NodeCheckError, check_node, laws, settings_of
from flowseg.testing.checks import CHECKS
from flowseg.values import Density, Features, Labels, Samples, Score, Seeds, Value

F = TypeVar("F", bound=Features)
calls = itertools.count()


class Note(Value):
    content: object


def wrong_type(features: Features) -> Labels:
    return features


def loses_its_kind(features: F) -> F:
    return Features(features.data, features.channels, features.resolution, features.mask)


def negative(labels: Labels) -> Labels:
    return labels.replace(ids=-labels.ids)


def misshapen(samples: Samples) -> Samples:
    return samples.replace(counts=samples.counts[1:])


def fails_on_nothing(samples: Samples) -> Note:
    return Note(float(samples.counts.max()))


def declines(samples: Samples) -> Note:
    raise InputError("no")


def writes(labels: Labels) -> Labels:
    labels.ids[0, 0] = 0
    return labels


def unlocks(labels: Labels) -> Labels:
    labels.ids.flags.writeable = True
    labels.ids[labels.ids > 0] += 1
    return labels


def infinite(labels: Labels) -> Note:
    return Note(np.inf if labels.highest == 0 else 1.0)


def counts_calls(labels: Labels) -> Note:
    return Note(next(calls))


def sees_through(features: Features) -> Note:
    return Note(float(features.data.mean()))


def drops_the_mask(labels: Labels) -> Labels:
    return Labels(labels.ids)


def unstorable(labels: Labels) -> Note:
    return Note({1, 2})


def crops(labels: Labels) -> Labels:
    return labels.with_planes(lambda plane: plane[:, :5])


def masks_the_rejected(labels: Labels) -> Labels:
    return labels.masked(labels.ids > 0)


def draws_globally(labels: Labels) -> Note:
    return Note(np.random.random() < 2)


def seeds_python(labels: Labels) -> Note:
    random.seed(0)
    return Note(0)


def overrides_its_setting(labels: Labels, *, factor: int = 2) -> Note:
    factor = 2
    return Note(factor * labels.highest)


FIRST_SEEN, last_seen = {}, None


def remembers_the_first(features: Features) -> Note:
    return Note(
        FIRST_SEEN.setdefault(features.shape, float(features.data[:, features.valid].sum()))
    )


def _reference(features):
    global last_seen
    if last_seen is None or last_seen[0] != features.shape:
        last_seen = features.shape, float(features.data[:, features.valid].sum())
    return last_seen[1]


def remembers_in_a_helper(features: Features) -> Note:
    return Note(_reference(features))


class Memory:
    first = None


def remembers_in_a_class(features: Features) -> Note:
    Memory.first = Memory.first or float(features.data[:, features.valid].sum())
    return Note(Memory.first)


def refuses_photographs(labels: Labels) -> Note:
    if labels.ids.size > 128**2:
        raise InputError("too large")
    return Note(0)


def fails_when_tall(labels: Labels) -> Note:
    return Note(float(np.zeros(256)[labels.shape[0]]))


def refuses_wide_ones(labels: Labels) -> Note:
    if labels.shape[1] > 256:
        raise InputError("too wide")
    return Note(0)


def takes_one_pixel(labels: Labels) -> Note:
    if labels.shape != (1, 1):
        raise InputError("no")
    return Note(0)


def counts_in_a_byte(labels: Labels) -> Score:
    return Score(len(np.unique(labels.ids.astype(np.uint8))))


def shifted(samples: Samples) -> Density:
    return nodes.parzen_density(
        samples.replace(points=samples.points + 9 * np.array(samples.resolution))
    )


def favours_the_first(samples: Samples) -> Density:
    return nodes.parzen_density(
        samples.replace(counts=samples.counts * np.linspace(2, 1, len(samples)))
    )


def astray(samples: Samples) -> Seeds:
    return Seeds(samples.points[:1] + 1000, samples.counts[:1], samples.channels)


def darkens(features: Features) -> Features:
    return Features(features.data / 2, features.channels, features.resolution, features.mask)


def erases(labels: Labels) -> Labels:
    return labels.replace(ids=labels.ids // 2)


BROKEN = [
    (wrong_type, "declared_types"),
    (loses_its_kind, "declared_types"),
    (negative, "laws"),
    (misshapen, "laws"),
    (fails_on_nothing, "running"),
    (declines, "running"),
    (writes, "untouched_inputs"),
    (unlocks, "untouched_inputs"),
    (infinite, "finite_output"),
    (counts_calls, "determinism"),
    (sees_through, "masked_pixels"),
    (drops_the_mask, "masked_pixels"),
    (unstorable, "cache_round_trip"),
    (crops, "same_size"),
    (masks_the_rejected, "same_mask"),
    (draws_globally, "global_random_state"),
    (seeds_python, "global_random_state"),
    (overrides_its_setting, "settings_matter"),
    (remembers_the_first, "keeps_no_state"),
    (remembers_in_a_helper, "keeps_no_state"),
    (remembers_in_a_class, "keeps_no_state"),
    (refuses_photographs, "accepts_most"),
    (fails_when_tall, "running"),
    (refuses_wide_ones, "accepts_most"),
    (takes_one_pixel, "accepts_most"),
    (counts_in_a_byte, "takes_large_ids"),
    (shifted, "peaks_at_a_planted_colour"),
    (favours_the_first, "ignores_the_order_of_pixels"),
    (astray, "stays_among_the_samples"),
    (darkens, "keeps_flat_features_flat"),
    (erases, "keeps_labelled_pixels_labelled"),
]
LAWS = {law.__name__: law for name, group in vars(laws).items() if name.isupper() for law in group}


@pytest.mark.parametrize(("function", "check"), BROKEN)
def test_the_check_fails(function, check):
    with pytest.raises(NodeCheckError) as caught:
        check_node(flowseg.node(function, prefilter=function is darkens))
    assert caught.value.check == check
    is_of_no_one_call = check in ("settings_matter", "accepts_most") or function is declines
    assert caught.value.call or is_of_no_one_call


@pytest.mark.parametrize(
    ("function", "declared"),
    [
        (crops, {"resizes": True}),
        (masks_the_rejected, {"masks": True}),
        (takes_one_pixel, {"selective": True}),
        (counts_in_a_byte, {"reads_ids": True}),
        (erases, {"rejects": True, "reads_ids": True}),
    ],
)
def test_a_node_that_means_it_declares_it(function, declared):
    check_node(flowseg.node(function, **declared))


def test_a_memo_is_no_state_and_a_setting_may_be_for_speed_alone():
    tables = {}

    @flowseg.node
    def doubles(labels: Labels, *, chunk: Annotated[int, flowseg.Role.NO_EFFECT] = 4) -> Labels:
        size = labels.highest + 1
        return labels.relabelled(tables.setdefault(size, 2 * np.arange(size)))

    check_node(doubles)


def test_no_check_or_law_lacks_a_broken_node():
    assert {*LAWS, *(check.__name__ for check in CHECKS)} <= {check for _, check in BROKEN}


def test_inputs_and_settings_can_be_overridden():
    seen = set()

    @flowseg.node
    def records(note: Note, *, word: str, size: int = 3) -> Note:
        seen.add((note.content, word, size))
        return note

    with pytest.raises(UsageError, match="no way to draw a Note"):
        check_node(records, settings={"word": "a"})
    with pytest.raises(UsageError, match='"word"'):
        check_node(records, inputs={"note": Note(1)})
    check_node(records, inputs={"note": Note(1)}, settings={"word": "a", "size": st.integers(7, 8)})
    assert seen == {(1, "a", 7), (1, "a", 8)}


def test_a_users_type_is_drawn_from_the_node_that_makes_it():
    class Areas(Value):
        pixels: np.ndarray

    @flowseg.node
    def areas(labels: Labels) -> Areas:
        return Areas(labels.counts())

    @flowseg.node
    def total(labels: Labels, found: Areas) -> Note:
        assert found.pixels.sum() == labels.ids.size
        return Note(int(found.pixels.sum()))

    check_node(total)


@given(st.data())
def test_drawn_settings_are_valid_and_sane(data):
    @flowseg.node
    def many(
        labels: Labels,
        *,
        size: Annotated[int, Field(ge=1)] = 10,
        far: Annotated[float, Field(gt=100)],
        mode: Literal["a", "b"] = "a",
        pair: tuple[int, bool] | None = None,
    ) -> Labels: ...

    drawn = data.draw(settings_of(many))
    assert 1 <= drawn["size"] <= 40
    assert 100 < drawn["far"] <= 200
    assert drawn["pair"] is None or len(drawn["pair"]) == 2
