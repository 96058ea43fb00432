"""A port that a swap leaves open is wired only where one source is singled out."""

import pytest

import flowseg
from flowseg.errors import PipelineError
from flowseg.values import Borders, Features, Hierarchy, Labels, Samples


def borders_and_more(borders: Borders, picture: Features) -> Borders:
    return borders


def sized_cut(hierarchy: Hierarchy, features: Features) -> Labels:
    return hierarchy.superpixels


def resample(picture: Features) -> Samples:
    raise NotImplementedError


@pytest.mark.parametrize(
    ("pipeline", "name", "use", "wired"),
    [
        ("regions", "grain", "edge_cue", {"edges": "edges"}),
        ("regions", "grain", "sharpness_cue", {"features": "features"}),
        ("regions", "strength", "sharpness_cue", {"features": "features"}),
        ("regions", "grain", "rarity_cue", {"classes": "classify"}),
        ("regions", "features", "gaussian_prefilter", {"features": "small"}),
        ("regions", "hierarchy", "merge_hierarchy", {"borders": "grain"}),
        ("regions", "colour", "texture_histograms", {"features": "features"}),
        ("regions", "cut", sized_cut, {"features": "lab"}),
        ("kotera", "labels", "mrf_map", {"features": "prefilter", "mixture": "bayes"}),
        (
            "ichimura-outdoor",
            "labels",
            "mrf_map",
            {"features": "position", "mixture": "em.mixture"},
        ),
        ("kotera", "samples", resample, {"picture": "prefilter"}),
    ],
)
def test_the_source_that_is_singled_out(pipeline, name, use, wired):
    swapped = flowseg.load(pipeline).swap(name, use if isinstance(use, str) else flowseg.node(use))
    assert wired.items() <= swapped.spec.steps[name].wires.items()
    for port, source in wired.items():
        assert f'takes "{port}" from "{source}"' in swapped.notes[-1]


def test_otherwise_it_is_refused_with_a_line_for_each_source(cli):
    node, regions = flowseg.node(borders_and_more), flowseg.load("regions")
    with pytest.raises(PipelineError) as refusal:
        regions.swap("grain", node)
    for source in ("lab", "small", "features", "edges", "prefilter"):
        assert f"in: {{picture: {source}}}" in str(refusal.value)
    with pytest.raises(PipelineError, match="2 sources fit"):
        flowseg.load("kotera").swap("samples", "sample_smooth_pixels")
    swap = ["check", "regions", "--swap", "grain=borders_and_more"]
    assert [cli(*swap, *more).status for more in ([], ["--set", "grain.picture=edges"])] == [2, 0]

    levels = [{"use": node, "in": {"picture": source}} for source in ("edges", "small")]
    study = {"pipeline": "regions", "scenes": 1}
    assert len(flowseg.load_study(study | {"vary": {"grain": levels}}).variants) == 3
    with pytest.raises(PipelineError, match="5 sources fit"):
        flowseg.load_study(study | {"vary": {"grain": [node]}})
