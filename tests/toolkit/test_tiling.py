"""A huge picture is worked on in tiles. Here every picture counts as huge."""

import pickle
import tracemalloc

import numpy as np
import pytest

import flowseg
from flowseg import nodes
from flowseg.base import threads, tiles
from flowseg.values import Image, Lab, Labels
from tests.helpers import coffee


@pytest.fixture
def in_tiles(monkeypatch):
    def call(work):
        with monkeypatch.context() as patched:
            patched.setattr(tiles, "HUGE", 30_000)
            patched.setattr(tiles, "SIDE", 70)
            return work()

    return call


def holed():
    return np.hypot(*np.ogrid[-100:100, -120:180]) > 50


@pytest.mark.parametrize("name", ["colours", "kotera"])
@pytest.mark.parametrize("masks", [{}, {"mask": holed()}])
def test_tiles_leave_no_seams(in_tiles, name, masks):
    pipeline = flowseg.load(name)
    pipeline = pipeline.set("prefilter", grains=None) if name == "colours" else pipeline
    keep = ["lab", "prefilter", "samples", "classes"]

    def run():
        return pipeline.run(image=coffee(2), keep=keep, cache=False, **masks)

    whole, tiled = run(), in_tiles(run)
    assert (tiled["lab"], tiled["prefilter"]) == (whole["lab"], whole["prefilter"])
    assert tiled["samples"].total == pytest.approx(whole["samples"].total, rel=1e-9)
    assert len(tiled["samples"]) == len(whole["samples"])
    assert tiled["labels"] == whole["labels"]
    assert tiled["classes"]["L"] == pytest.approx(whole["classes"]["L"], abs=0.002)


@pytest.mark.parametrize("rows", [np.s_[:], np.s_[17:29]])
def test_the_grain_of_strips_is_near_that_of_the_whole(in_tiles, rows):
    mask = np.zeros((400, 300), bool)
    mask[rows] = True
    lab = Lab(np.random.default_rng(0).normal(50, 0.5, (3, 400, 300)) * mask, mask=mask)
    whole, tiled = (
        call(lambda: nodes.bilateral_prefilter(lab, grains=3))
        for call in (lambda work: work(), in_tiles)
    )
    assert np.abs(tiled.data - whole.data).mean() < 0.1 * np.abs(lab.data - whole.data).mean()


def test_regions_are_the_same_in_tiles(in_tiles):
    def run():
        pipeline = flowseg.load("regions").set("small", pixels=20_000)
        return pipeline.run(image=coffee(2), cache=False)["labels"]

    assert in_tiles(run) == run()


def test_no_float_copy_of_the_picture_is_made(in_tiles):
    picture = np.kron(coffee(40), np.ones((100, 100, 1), np.uint8))

    def peak():
        with threads.limit(1):
            flowseg.load("colours").run(image=picture[:200, :200], cache=False)
            tracemalloc.start()
            flowseg.load("colours").run(image=picture, cache=False)
            _, most = tracemalloc.get_traced_memory()
            tracemalloc.stop()
        return most / picture[..., 0].size

    assert in_tiles(peak) < 6 < 24 < peak()


@pytest.mark.parametrize("cache", [False, "folder", flowseg.MemoryCache()])
def test_results_do_not_follow_the_callers_array(in_tiles, cache):
    picture, expected = coffee(2).copy(), nodes.to_lab(Image(coffee(2)))
    run = flowseg.load("colours").run
    kept = in_tiles(lambda: run(image=picture, keep=["lab"], cache=cache)["lab"])
    direct = in_tiles(lambda: nodes.to_lab(Image(picture)))
    picture[:] = 0
    assert kept == direct == expected


def test_narrow_labels_are_like_any_others():
    ids = np.random.default_rng(0).integers(0, 5, (30, 40), np.uint8)
    for change in (
        lambda labels: labels.counts().tolist(),
        lambda labels: labels.relabelled([0, 300, 2, 1, 1]),
        lambda labels: labels.part(np.s_[3:9, 5:40]),
        lambda labels: labels.masked(ids > 2),
        lambda labels: pickle.loads(pickle.dumps(labels)),
    ):
        assert change(Labels.of_narrow(ids, ids > 0)) == change(Labels(ids, ids > 0))
