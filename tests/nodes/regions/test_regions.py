import numpy as np
import pytest
import scipy
from hypothesis import given
from hypothesis import strategies as st

from flowseg import nodes
from flowseg.toolkit import borders
from flowseg.values import Hierarchy, Histograms, Labels, Means
from tests.helpers import features_of, same_partition, seeds


def patches(random, count=12):
    offsets = np.moveaxis(np.indices((14, 18)), 0, -1)[:, :, None] - random.uniform(
        0, 16, (count, 2)
    )
    return nodes.renumber(Labels(np.square(offsets).sum(axis=3).argmin(axis=2) + 1))


def naive_merges(ids, edge, shares, means, balance, speck):
    """The cost in merge_hierarchy's docstring, from the pixels afresh at each step."""
    pixel_shares, pixel_means = shares[ids], means[ids]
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
            apart = pixel_means[ids == a].mean(axis=0) - pixel_means[ids == b].mean(axis=0)
            shape *= (sum(areas) / ids.size + 1 / 200) ** -balance * np.exp(apart @ apart) ** 4
            shape *= z / np.hypot(z, speck)
            costs[a, b] = (
                (both[along].mean() / 2 + 0.05) * (d * d / (d + 0.03) + 1e-4) ** 1.25 * shape
            )
        a, b = min(costs, key=costs.get)
        ids = np.where(ids == b, a, ids)
        yield ids, costs[a, b]


@given(seeds, st.booleans(), st.sampled_from([0, 0.6]), st.sampled_from([0, 20]))
def test_merging_agrees_with_a_naive_transcription(seed, has_means, balance, speck):
    random = np.random.default_rng(seed)
    regions, edges = patches(random), features_of(random.random((1, 14, 18)))
    histograms = Histograms.of_counts(random.random((regions.highest + 1, 5)))
    rows = random.random((regions.highest + 1, 3)) * has_means
    cued, means = nodes.edge_cue(nodes.region_borders(regions), edges), Means(rows)
    hierarchy = nodes.merge_hierarchy(
        cued, histograms, None, means if has_means else None, balance=balance, speck=speck, adapt=0
    )
    shares = histograms.shares.astype(float)
    steps, costs = zip(*naive_merges(regions.ids, edges.data[0], shares, rows, balance, speck))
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
        nodes.means_cue(three, nodes.region_means(three.regions, striped), spread=0),
    ):
        assert cued.cues[0, 0] > cued.cues[0, 1]


@pytest.mark.parametrize(("reference", "span"), [((3, 12), np.s_[-12:-2]), ((1, 3), np.s_[-3:])])
def test_levels_adapt_to_the_merges_that_are_named(reference, span):
    random = np.random.default_rng(0)
    regions = patches(random, 20)
    histograms = Histograms.of_counts(random.random((regions.highest + 1, 5)))
    given = nodes.region_borders(regions), histograms
    plain = nodes.merge_hierarchy(*given, adapt=0).levels
    adapted = nodes.merge_hierarchy(*given, adapt=0.5, reference=reference, scale=3).levels
    np.testing.assert_allclose(adapted, 3 * plain / np.sqrt(scipy.stats.gmean(plain[span])))


def test_a_colour_guide_moves_a_soft_step_onto_the_true_edge():
    columns = np.broadcast_to(np.arange(60), (10, 60))
    strips, sides = Labels(columns // 5 + 1), Labels((columns >= 35) + 1)
    means = nodes.region_means(strips, features_of(np.float32([[[0, 0, 100, 100]]])))
    bare, guide = nodes.region_borders(strips), nodes.class_histograms(strips, sides)
    assert nodes.means_cue(bare, means).cues[0].argmax() == 5
    assert nodes.means_cue(bare, means, guide).cues[0].argmax() == 6


@given(seeds, st.integers(1, 30))
def test_a_speck_is_parted_from_its_superpixel_and_noise_is_not(seed, width):
    random = np.random.default_rng(seed)
    halves = np.broadcast_to(np.arange(64) // 32 + 1, (8, 64))
    speck = np.zeros((8, 64), bool)
    speck[2:6, 1 : 1 + width] = True
    features = features_of(random.normal(0, 2, (3, 8, 64)) + 40 * speck)
    assert same_partition(nodes.split_mixed(Labels(halves), features).ids, halves + 2 * speck)
    rough = features_of(random.normal(0, 30, (3, 8, 64)))
    assert same_partition(nodes.split_mixed(Labels(halves), rough).ids, halves)


def enlarged_cut(small_ids, merges, picture, regions):
    hierarchy = Hierarchy(small_ids, np.array(merges), np.arange(len(merges)) + 1.0)
    large = nodes.enlarge_hierarchy(hierarchy, features_of(picture[None]))
    return nodes.cut_hierarchy(large, regions=regions).ids


@pytest.mark.parametrize("side", [1, 3])
def test_a_blend_along_an_edge_leaves_no_trace_whichever_side_it_joined(side):
    small = np.tile(np.repeat([1, 2, 3], [6, 1, 6]), (9, 1))
    is_right = np.tile(np.arange(78) >= 38, (54, 1))
    found = enlarged_cut(small, [(side, 2), (1, 3)], 60.0 * is_right, regions=2)
    assert same_partition(found, is_right)


def test_a_thin_line_of_its_own_colour_stays():
    small = np.tile(np.repeat([1, 2, 3], [6, 1, 6]), (9, 1))
    large = small.repeat(6, axis=0).repeat(6, axis=1)
    found = enlarged_cut(small, [(1, 2), (1, 3)], 60.0 * (large == 2), regions=3)
    is_line = found == found[0, 38]
    assert is_line[:, 36:42].all()
    assert not is_line[:, [34, 43]].any()


def test_a_small_thing_made_of_slivers_gets_its_true_outline():
    disc = np.hypot(*np.ogrid[-44:52, -50:46]) < 21
    rows, is_inside = np.indices((12, 12))[0], disc[4::8, 4::8]
    small = nodes.connected_regions(Labels(np.where(is_inside, rows + 2, 1))).ids
    merges = [*((2, row) for row in range(3, small.max() + 1)), (1, 2)]
    assert same_partition(enlarged_cut(small, merges, 60.0 * disc, regions=2), disc)


@pytest.mark.parametrize("colours", [(30, 30), (150, -90)])
def test_slivers_keep_colours_that_lie_between_their_neighbours_or_differ_from_each_other(colours):
    small = np.tile(np.repeat([1, 2], 6), (12, 1))
    small[4:6, 5:7], small[6:8, 5:7] = 3, 4
    large = small.repeat(6, axis=0).repeat(6, axis=1)
    picture = np.array([0, 0.0, 60, *colours])[large]
    count = 2 + len(set(colours))
    found = enlarged_cut(small, [(3, 4), (1, 3), (1, 2)], picture, regions=count)
    assert len(np.unique(found[[0, 0, 30, 42], [0, -1, 36, 36]])) == count
    assert (found[large == 3] == found[30, 36]).mean() > 0.8


def test_dithering_is_not_split():
    dots = features_of(100.0 * (np.indices((1, 16, 16)).sum(axis=0) % 2))
    assert nodes.split_mixed(Labels(np.ones((16, 16), int)), dots).highest == 1
