from flowseg.graph.node import node
from flowseg.nodes.colours.perception import (
    LIGHTNESS,
    VIVIDNESS,
    Lightness,
    Perception,
    Vividness,
)
from flowseg.toolkit import fit_classes, nearest_centres
from flowseg.toolkit.shared_settings import Rounds
from flowseg.values import Mixture, Samples, Seeds


@node(keeps_classes=True)
def perceptual_kmeans(
    samples: Samples,
    seeds: Seeds,
    *,
    rounds: Rounds = 100,
    lightness: Lightness = LIGHTNESS,
    vividness: Vividness = VIVIDNESS,
) -> Mixture:
    """k-means in which lightness, and differences between vivid colours, count for less.

    Its classes come as Gaussians in the samples' own channels.
    """
    samples = samples.select(seeds.channels)
    perception = Perception.of(samples, lightness, vividness)
    starts = perception.seen(seeds.starts_for(samples))
    ids, converged, _ = nearest_centres(perception.seen_samples(samples), starts, rounds=rounds)
    return fit_classes(samples, ids).replace(converged=converged)
