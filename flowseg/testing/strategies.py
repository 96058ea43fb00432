"""Hypothesis strategies for every value type. Values drawn from one Scene fit together."""

import typing
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

import numpy as np
from hypothesis import strategies as st

from flowseg import nodes, toolkit
from flowseg import values as v
from flowseg.compose.catalogue import known_nodes
from flowseg.errors import UsageError
from flowseg.testing.scenes import Scene, scenes
from flowseg.values.raster import Raster

V = TypeVar("V", bound=v.Value)
Maker = Callable[[Scene], st.SearchStrategy[Any]]

_MAKERS: dict[type, Maker] = {}


def register(kind: type, maker: Maker) -> None:
    """Say how to draw a type of your own."""
    _MAKERS[kind] = maker


def values(kind: type[V], scene: Scene | None = None) -> st.SearchStrategy[V]:
    """Values of a type, from the given scene or from any.

    A type that is not registered comes from a node that gives it, or from its plain fields.
    """
    if scene is None:
        space: Any = kind if issubclass(kind, v.Features) else v.Features
        return scenes(space).flatmap(partial(values, kind))
    return _maker(kind, frozenset())(scene)


def _maker(kind: type, pending: frozenset[type]) -> Maker:
    if kind in _MAKERS:
        return _MAKERS[kind]
    if issubclass(kind, v.Features):
        return partial(_features, kind)
    for node in known_nodes().values():
        needs = {name: port.type for name, port in node.ports.items() if not port.optional}
        gives = [output.type for output in node.outputs.values()]
        if (
            kind in gives
            and ... not in node.defaults.values()
            and not {kind, *pending} & {*needs.values()}
        ):
            makers = [_maker(need, pending | {kind}) for need in needs.values()]
            return partial(_from_node, node, makers, gives.index(kind))
    plain = {
        float: st.floats(-100, 100),
        int: st.integers(0, 20),
        bool: st.booleans(),
        str: st.text(),
    }
    hints = typing.get_type_hints(kind)
    fields = {name: hints[name] for name in kind.__dataclass_fields__ if name in hints}  # type: ignore[attr-defined]
    fields = {
        name: hint
        for name, hint in fields.items()
        if typing.get_origin(hint) is not typing.ClassVar
    }
    if fields and all(hint in plain for hint in fields.values()):
        return lambda _: st.builds(kind, **{name: plain[hint] for name, hint in fields.items()})
    raise UsageError(
        f"There is no way to draw a {kind.__name__}. Give check_node inputs={{PORT: STRATEGY}}, "
        "or call flowseg.testing.register."
    )


def _from_node(node: Any, makers: list[Maker], index: int, scene: Scene) -> st.SearchStrategy[Any]:
    ports = [name for name, port in node.ports.items() if not port.optional]
    given = st.fixed_dictionaries({name: maker(scene) for name, maker in zip(ports, makers)})
    outputs = given.map(lambda inputs: node(**dict.fromkeys(node.ports) | inputs))
    return outputs if "" in node.outputs else outputs.map(lambda several: several[index])


def _images(scene: Scene) -> st.SearchStrategy[v.Image]:
    field = scene.field(3)
    return st.sampled_from(
        [
            v.Image(np.rint(255 * field).astype(np.uint8), scene.mask),
            v.Image(np.rint(65535 * field).astype(np.uint16), scene.mask),
            v.Image((1.2 * field - 0.05).astype(np.float32), scene.mask, linear=True),
        ]
    )


def _depths(scene: Scene) -> st.SearchStrategy[v.Depth]:
    slopes = scene.random(3).normal(0, 0.5, (scene.patches, 2))[scene.patch_ids]
    rows, columns = np.indices(scene.shape)
    depth = 100 + 10 * scene.field(1)[..., 0] + slopes[..., 0] * rows + slopes[..., 1] * columns
    forms = [depth[None], np.stack([columns, rows, depth])]
    return st.sampled_from([v.Depth(data.astype(np.float32), scene.mask) for data in forms])


def _features(kind: type[v.Features], scene: Scene) -> st.SearchStrategy[Any]:
    kind = scene.kind if kind is v.Features else kind
    converters: dict[type, Any] = {v.Lab: nodes.to_lab, v.Munsell: nodes.to_munsell}
    if kind in converters:
        return _images(scene).map(converters[kind])
    if kind is v.Points:
        return _depths(scene).map(lambda depth: nodes.to_points(depth, pixel_size=1))
    if kind is v.Normals:
        tilted = np.moveaxis(scene.field(3) - (0.5, 0.5, 1.2), -1, 0)
        return st.just(v.Normals(tilted / np.linalg.norm(tilted, axis=0), mask=scene.mask))
    data = np.moveaxis((100 * scene.field(len(scene.channels)) - 30) * scene.resolution, -1, 0)
    return st.just(kind(data.astype(np.float32), scene.channels, scene.resolution, scene.mask))


def _samples(scene: Scene) -> st.SearchStrategy[v.Samples]:
    return _features(v.Features, scene).map(toolkit.cells_of)


def _seeds(scene: Scene) -> st.SearchStrategy[v.Seeds]:
    drawn = st.builds(nodes.kmeans_plus_plus, _samples(scene), count=st.integers(1, 5))
    return st.one_of(drawn, drawn, _densities(scene).map(nodes.find_peaks))


def _densities(scene: Scene) -> st.SearchStrategy[v.Density]:
    return _samples(scene).map(nodes.parzen_density)


@st.composite
def _mixtures(draw: st.DrawFn, scene: Scene) -> v.Mixture:
    samples = draw(_samples(scene))
    seeds = nodes.kmeans_plus_plus(samples, count=draw(st.integers(1, 5)))
    mixture = nodes.kmeans(samples, seeds).replace(rule=draw(st.sampled_from(["bayes", "nearest"])))
    threshold = draw(st.sampled_from([None, 9.0, 1.0]))
    return mixture.replace(thresholds=threshold and np.full(len(mixture), threshold))


@st.composite
def _labels(draw: st.DrawFn, scene: Scene) -> v.Labels:
    """Ids may have gaps, and any share of pixels may be rejected."""
    ids = draw(st.sampled_from([1, 3])) * scene.patch_ids + 1
    ids *= scene.random(4).random(scene.shape) >= draw(st.sampled_from([0, 0.2, 1]))
    return v.Labels(ids).masked(scene.mask)


def _truths(scene: Scene) -> st.SearchStrategy[v.Truth]:
    ids = np.stack([scene.patch_ids, scene.patch_ids[::-1] // 2 + 1])
    return st.sampled_from([v.Truth(ids[:count], scene.mask) for count in (1, 2)])


def _models(scene: Scene) -> st.SearchStrategy[v.Model]:
    def named(mixture: v.Mixture, max_distance: float | None) -> v.Model:
        return v.Model(mixture, tuple("abacd"[: len(mixture)]), None, max_distance)

    return st.builds(named, _mixtures(scene), st.sampled_from([None, 20.0]))


def _examples(scene: Scene) -> st.SearchStrategy[v.Examples]:
    ids = scene.patch_ids % 4 * 2 + 1
    is_drawn = scene.random(5).random(scene.shape) < 0.3
    return st.sampled_from([v.Examples(ids), v.Examples(ids * is_drawn)])


def _lessons(scene: Scene) -> st.SearchStrategy[v.Lessons]:
    features = _features(v.Features, scene)
    features |= features.map(partial(nodes.surroundings, levels=2))
    return st.builds(partial(nodes.sample_examples, count=50), features, _examples(scene))


def _networks(scene: Scene) -> st.SearchStrategy[v.Network]:
    def at_random(features: v.Features, labels: tuple[int, ...]) -> v.Network:
        random, size = scene.random(6), len(features.channels)
        hidden = random.normal(size=(4, size + 1)) / (*features.resolution, 0.1)
        output = random.normal(size=(len(labels), 5))
        return v.Network(
            hidden.astype(np.float32), output.astype(np.float32), features.channels, labels
        )

    return st.builds(at_random, _features(v.Features, scene), st.sampled_from([(1, 2), (2, 5, 9)]))


def _regions(scene: Scene) -> v.Labels:
    ids = scene.patch_ids + 1
    return nodes.connected_regions(v.Labels(ids).masked(scene.mask))


def _histograms(scene: Scene) -> st.SearchStrategy[v.Histograms]:
    return _labels(scene).map(partial(nodes.class_histograms, _regions(scene)))


def _means(scene: Scene) -> st.SearchStrategy[v.Means]:
    return _features(v.Features, scene).map(partial(nodes.region_means, _regions(scene)))


def _borders(scene: Scene) -> st.SearchStrategy[v.Borders]:
    bare = nodes.region_borders(_regions(scene))
    return st.just(bare) | _features(v.Features, scene).map(partial(nodes.edge_cue, bare))


def _hierarchies(scene: Scene) -> st.SearchStrategy[v.Hierarchy]:
    return st.builds(nodes.merge_hierarchy, _borders(scene), _histograms(scene))


register(v.Image, _images)
register(v.Depth, _depths)
register(v.Sensor, lambda scene: _features(v.Points, scene).map(nodes.measure_sensor))
register(v.Samples, _samples)
register(v.Density, _densities)
register(v.Plane, lambda scene: _densities(scene).map(lambda density: density.planes[0]))
register(v.Seeds, _seeds)
register(v.Mixture, _mixtures)
register(v.Labels, _labels)
register(v.Objects, lambda scene: st.just(v.Objects(_regions(scene).ids, scene.mask)))
register(v.Examples, _examples)
register(v.Layered, lambda scene: _features(v.Features, scene).map(nodes.surroundings))
register(v.Lessons, _lessons)
register(v.Network, _networks)
register(v.Truth, _truths)
register(v.Histograms, _histograms)
register(v.Means, _means)
register(v.Borders, _borders)
register(v.Hierarchy, _hierarchies)
register(
    v.Curves,
    lambda scene: st.builds(
        nodes.score_levels, _hierarchies(scene), _truths(scene), levels=st.just(5)
    ),
)
register(v.Model, _models)
register(v.Reruns, lambda scene: st.builds(nodes.compare_reruns, *[_labels(scene)] * 5))
register(
    Raster, lambda scene: st.one_of(_images(scene), _labels(scene), _features(v.Features, scene))
)

images = partial(values, v.Image)
depths = partial(values, v.Depth)
features = partial(values, v.Features)
samples = partial(values, v.Samples)
densities = partial(values, v.Density)
seeds = partial(values, v.Seeds)
mixtures = partial(values, v.Mixture)
labels = partial(values, v.Labels)
