from typing import Annotated

import numpy as np
import pytest

import flowseg
from flowseg.errors import UsageError
from flowseg.files import read_model
from flowseg.values import Image, Labels
from tests.helpers import BLUE, COFFEE, RED, coffee, read_csv, same_partition, segment, stripes

TOLD = ["colours", "ichimura", "ichimura-outdoor", "ichimura-paper", "regions"]


def count_of(labels):
    return np.count_nonzero(np.unique(labels))


@pytest.mark.parametrize("count", [1, 2, 5, 12, 30])
@pytest.mark.parametrize("name", TOLD)
def test_exactly_that_many(name, count):
    assert count_of(segment(name, coffee(2), classes=count)) == count


@pytest.mark.parametrize("count", [2, 3, 8, 20])
def test_exactly_that_many_on_each_photograph_and_leaf(data, count):
    paths = [*(data / "bsds500/images/val").iterdir(), *(data / "leaves/images/val").iterdir()]
    counted = flowseg.load("colours").with_classes(count)
    assert {count_of(segment(counted, path)) for path in sorted(paths)[::2]} == {count}


@pytest.mark.parametrize(
    ("name", "decider"),
    [
        ("kotera", "seeds"),
        ("jseg", "full"),
        ("hybrid", "map"),
        ("ichimura-full", "tidy"),
        ("planes", "refine"),
    ],
)
def test_the_others_say_that_they_cannot(name, decider):
    with pytest.raises(UsageError, match=f'{name} cannot be told a number.*"{decider}"'):
        flowseg.load(name).with_classes(3)


def test_a_pipeline_can_once_its_seeds_can():
    counted = flowseg.load("kotera").swap("seeds", "split_seeds")
    assert count_of(segment(counted, coffee(2), classes=9)) == 9


def test_users_nodes_and_inner_pipelines_go_by_their_declarations():
    @flowseg.node
    def bands(image: Image, *, many: Annotated[int, flowseg.Role.CLASS_COUNT] = 2) -> Labels:
        return Labels(np.indices(image.shape)[0] % many + 1)

    @flowseg.node(keeps_classes=True)
    def mirrored(labels: Labels) -> Labels:
        return Labels(labels.ids[::-1])

    for first in (bands, flowseg.load("colours")):
        pipeline = flowseg.Pipeline({"image": Image}).add("first", first, image="image")
        pipeline = pipeline.add("last", mirrored, labels="first").output(labels="last")
        assert count_of(segment(pipeline, coffee(4), classes=7)) == 7


def test_run_and_fit_take_it(cli):
    assert cli("run", "colours", COFFEE, "--classes", "7").status == 0
    assert len(read_csv("flowseg-out/coffee/classes.csv")) == 7
    assert cli("fit", "colours", COFFEE.parent, "--classes", "9", "-o", "model.json").status == 0
    assert len(read_model("model.json").classes) == 9


@pytest.mark.parametrize("arguments", [("kotera", "3"), ("colours", "0"), ("colours", "1000")])
def test_a_count_that_cannot_be_met_is_a_wrong_command(cli, arguments):
    name, count = arguments
    assert cli("run", name, COFFEE, "--classes", count).status == 2


@pytest.mark.parametrize("name", ["colours", "ichimura", "ichimura-paper"])
def test_fewer_than_were_asked_for_is_said(name):
    result = flowseg.load(name).run(image=stripes(RED, BLUE), classes=4)
    assert result.nodes["labels"].notes == ("Of the 4 classes asked for, the picture has 2.",)


@pytest.mark.parametrize("width", [2, 3, 10])
def test_narrow_bands_of_grey_are_as_many_colours(width):
    bands = stripes(*[(level,) * 3 for level in range(0, 256, 36)], width=width, height=40)
    assert same_partition(segment("colours", bands, classes=8), bands[..., 0])


@pytest.mark.parametrize("count", [0, 2.5, True, "3"])
def test_a_count_is_a_whole_number(count):
    with pytest.raises(UsageError, match="number of classes must be"):
        flowseg.load("colours").with_classes(count)
