"""Laws that stages of one kind share. `check_node` picks those that suit a node."""

from collections.abc import Callable

import numpy as np

from flowseg.graph.node import AnyNode
from flowseg.testing.calls import Call
from flowseg.values import Density, Features, Labels, Mixture, Samples, Score, Seeds
from flowseg.values.raster import Raster

Law = Callable[[Call], None]


def peaks_at_a_planted_colour(call: Call) -> None:
    """A tight cloud with nearly all the pixels, and one stray, peaks at the cloud."""
    port, samples = call.first(Samples)
    step, random = np.array(samples.resolution), np.random.default_rng(0)
    planted = random.uniform(-30, 60, len(step)) * step
    points = np.vstack(
        [planted + random.triangular(-3, 0, 3, (200, len(step))) * step, planted + 40 * step]
    )
    density = call.again(**{port: samples.replace(points=points, counts=[50] * 200 + [1])}).output
    for plane in density.planes:
        top = np.unravel_index(plane.heights.argmax(), plane.heights.shape)
        for channel, axis, index, gap in zip(plane.channels, plane.axes(), top, plane.step):
            column = samples.channels.index(channel)
            miss = abs(axis[index] - planted[column])
            is_resolved = gap <= 6 * step[column]  # or the whole cloud is one dot, like the stray
            is_near = miss <= 4 * step[column] + gap
            assert is_near or not is_resolved, f"the peak misses by {miss:.3g} in {channel}"


def ignores_the_order_of_pixels(call: Call) -> None:
    port, samples = call.first(Samples)
    order = np.random.default_rng(0).permutation(len(samples))
    shuffled = samples.replace(points=samples.points[order], counts=samples.counts[order])
    for one, other in zip(call.output.planes, call.again(**{port: shuffled}).output.planes):
        is_same = one.heights.shape == other.heights.shape and np.allclose(
            one.heights, other.heights
        )
        assert is_same, "shuffling the samples changed the density"


def stays_among_the_samples(call: Call) -> None:
    """Seeds, or a mixture's means, lie within the samples' bounding box."""
    output = call.output
    samples = call.first(Samples)[1].select(output.channels)
    places = output.means if hasattr(output, "means") else output.points
    low, high = (
        samples.points.min(axis=0, initial=np.inf),
        samples.points.max(axis=0, initial=-np.inf),
    )
    slack = np.array(samples.resolution)
    assert ((places >= low - slack) & (places <= high + slack)).all(), "a centre lies outside"


def keeps_flat_features_flat(call: Call) -> None:
    port, features = call.first(Features)
    if features.valid.any():
        flat = np.broadcast_to(features.data[:, features.valid][:, :1, None], features.data.shape)
        filtered = call.again(**{port: features.replace(data=flat)}).output
        is_same = np.isclose(filtered.data, flat[:, :1, :1], rtol=1e-4, atol=1e-4)
        assert is_same[:, filtered.valid].all(), "a flat colour was changed"


def keeps_labelled_pixels_labelled(call: Call) -> None:
    labels = call.first(Labels)[1]
    are_labelled = call.output.ids[(labels.ids > 0) & call.output.valid].all()
    assert are_labelled, "a pixel lost its label. If the node means that, declare rejects=True."


def takes_large_ids(call: Call) -> None:
    """Raising the ids over 200 changes neither the regions nor a score."""
    port, labels = call.first(Labels)
    if labels.highest <= 200:
        return
    raised = call.again(
        **{port: labels.replace(ids=np.where(labels.ids > 200, labels.ids + 1200, labels.ids))}
    )
    if isinstance(call.output, Score):
        is_same = bool(np.isclose(call.output.value, raised.output.value))
    else:
        both = np.stack([call.output.ids.ravel(), raised.output.ids.ravel()])
        is_same = (
            np.unique(both, axis=1).shape[1] == len(np.unique(both[0])) == len(np.unique(both[1]))
        )
    assert is_same, (
        "higher ids changed the result. If their values mean something, declare reads_ids=True."
    )


DENSITY = (peaks_at_a_planted_colour, ignores_the_order_of_pixels)
SEEDING = FITTING = (stays_among_the_samples,)
PREFILTER = (keeps_flat_features_flat,)
REFINER = (keeps_labelled_pixels_labelled,)


def suited_to(node: AnyNode) -> list[Law]:
    """By the types that it takes and gives, and by what it declares."""
    takes = [port.type for port in node.ports.values() if not port.optional]
    gives = next(iter(node.outputs.values())).type
    laws: list[Law] = []
    if takes[:1] == [Samples]:
        laws += {Density: DENSITY, Seeds: SEEDING, Mixture: FITTING}.get(gives, ())
    if node.prefilter and issubclass(gives, Features) and takes and issubclass(takes[0], Features):
        laws += PREFILTER
    if Labels in takes and gives is Labels and not (node.rejects or node.resizes):
        laws += REFINER
    are_pictures = all(issubclass(kind, Raster) for kind in takes)
    if Labels in takes and are_pictures and gives in (Labels, Score) and not node.reads_ids:
        laws.append(takes_large_ids)
    return laws
