import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from flowseg import nodes
from flowseg.toolkit import borders
from flowseg.values import Histograms, Labels
from tests.helpers import features_of, same_partition, seeds


def patches(random, count=12):
    offsets = np.moveaxis(np.indices((14, 18)), 0, -1)[:, :, None] - random.uniform(
        0, 16, (count, 2)
    )
    return nodes.renumber(Labels(np.square(offsets).sum(axis=3).argmin(axis=2) + 1))


def naive_merges(ids, edge, shares):
    """The cost in merge_hierarchy's docstring, from the pixels afresh at each step."""
    pixel_shares = shares[ids]
    while len(np.unique(ids)) > 1:
        sides = [
            (ids[:, :-1], ids[:, 1:], edge[:, :-1] + edge[:, 1:]),
            (ids[:-1], ids[1:], edge[:-1] + edge[1:]),
        ]
        one, other, both = (np.concatenate([side[k].ravel() for side in sides]) for k in range(3))
        costs = {}
        for a, b in {tuple(sorted(pair)) for pair in zip(one, other) if pair[0] != pair[1]}:
            along = ((one == a) & (other == b)) | ((one == b) & (other == a))
            areas, length = [(ids == k).sum() for k in (a, b)], along.sum()
            perimeter = min(((one == k) != (other == k)).sum() for k in (a, b))
            z = np.prod(areas) / sum(areas)
            d = (
                1
                - np.sqrt(
                    pixel_shares[ids == a].mean(axis=0) * pixel_shares[ids == b].mean(axis=0)
                ).sum()
            )
            shape = (
                (z / ids.size) ** 0.4 * (perimeter / length) ** 0.7 * (np.sqrt(z) / length) ** 0.45
            )
            costs[a, b] = (
                (both[along].mean() / 2 + 0.05) * (d * d / (d + 0.03) + 1e-4) ** 1.25 * shape
            )
        a, b = min(costs, key=costs.get)
        ids = np.where(ids == b, a, ids)
        yield ids, costs[a, b]


@given(seeds)
def test_merging_agrees_with_a_naive_transcription(seed):
    random = np.random.default_rng(seed)
    regions, edges = patches(random), features_of(random.random((1, 14, 18)))
    histograms = Histograms.of_counts(random.random((regions.highest + 1, 5)))
    hierarchy = nodes.merge_hierarchy(
        nodes.edge_cue(nodes.region_borders(regions), edges), histograms, adapt=0
    )
    steps, costs = zip(*naive_merges(regions.ids, edges.data[0], histograms.shares.astype(float)))
    np.testing.assert_allclose(hierarchy.levels, np.maximum.accumulate(costs), rtol=1e-3)
    for ids in steps:
        assert same_partition(nodes.cut_hierarchy(hierarchy, regions=len(np.unique(ids))).ids, ids)


@given(seeds)
def test_traced_borders_are_those_found_by_numpy(seed):
    regions = Labels(np.random.default_rng(seed).integers(0, 6, (7, 9)))
    traced, (pairs, lengths) = nodes.region_borders(regions), borders(regions)
    assert dict(zip(map(tuple, traced.pairs), traced.lengths)) == dict(
        zip(map(tuple, pairs), lengths)
    )


@given(seeds, st.integers(1, 200))
def test_superpixels_are_connected_and_cover_the_mask(seed, count):
    random = np.random.default_rng(seed)
    mask = random.random((30, 30)) < 0.7
    superpixels = nodes.watershed_superpixels(
        features_of(random.random((1, 30, 30)), mask), count=count
    )
    assert ((superpixels.ids > 0) == mask).all()
    assert same_partition(superpixels.ids, nodes.connected_regions(superpixels).ids)


def test_texture_histograms_tell_direction_and_strength():
    ramps = np.hstack(
        [np.indices((40, 40))[axis] * slope for axis, slope in ((1, 0.4), (0, 0.4), (0, 3))]
    )
    regions = Labels(np.broadcast_to(np.arange(120) // 40 + 1, (40, 120)))
    shares = nodes.texture_histograms(regions, features_of(ramps[None]), sigmas=(1,)).shares
    assert shares[1:].argmax(axis=1).tolist() == [4 * 1 + 0, 4 * 1 + 2, 4 * 4 + 2]


def test_each_cue_ranks_a_real_border_above_a_false_one():
    columns = np.broadcast_to(np.arange(90), (60, 90))
    three = nodes.region_borders(Labels(columns // 30 + 1))
    step = 40.0 * (columns >= 30)
    shadow = features_of((step + 40 / (1 + np.exp((59.5 - columns) / 4)))[None])
    striped = features_of((step + 9 * np.sin(np.arange(60))[:, None] * (columns >= 45))[None])
    classes = Labels(np.where(columns < 30, 1, np.random.default_rng(0).integers(2, 4, (60, 90))))
    for cued in (
        nodes.sharpness_cue(three, shadow),
        nodes.direction_cues(three, striped),
        nodes.rarity_cue(three, classes),
        nodes.contrast_cue(three, nodes.class_histograms(three.regions, classes), spread=2),
    ):
        assert cued.cues[0, 0] > cued.cues[0, 1]
