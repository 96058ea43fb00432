from dataclasses import replace
from typing import Annotated, Literal, NamedTuple

import numpy as np
from pydantic import Field

from flowseg.base import threads
from flowseg.base.arrays import Doubles
from flowseg.graph.node import node
from flowseg.graph.settings import Role, Useful
from flowseg.nodes.ichimura.density_modes import density_modes
from flowseg.nodes.ichimura.robust_fit import TrimmedEM
from flowseg.nodes.ichimura.split_starts import split_starts
from flowseg.toolkit.shared_settings import Floor, KeepClasses, Rounds
from flowseg.values import Mixture, OutlierCurve, Samples, Seeds

_SEARCH_POINTS = 2048
_SATURATED = 0.03
"""A change in the outlier share, just over the 2.5% that step 6 takes from a clean component."""


class RobustFit(NamedTuple):
    mixture: Mixture
    curve: OutlierCurve


@node(keeps_classes=True)
def trimmed_em(
    samples: Samples,
    seeds: Seeds | None = None,
    *,
    components: Annotated[
        int | None,
        Field(ge=1, le=200, description="How many to start with, or find out."),
        Useful(1, 16),
        Role.CLASS_COUNT,
    ] = None,
    max_components: Annotated[
        int, Field(ge=1, le=64, description="Where the search ends."), Useful(2, 20)
    ] = 10,
    start: Annotated[
        Literal["modes", "splits"],
        Field(
            description="Without seeds: at the density's modes, or by splitting, which is steady."
        ),
    ] = "modes",
    criterion: Annotated[
        Literal["likelihood", "saturation"],
        Field(description="The best penalised likelihood, or where the outliers level off."),
    ] = "likelihood",
    penalty: Annotated[
        float,
        Field(ge=0, le=100, description="The gain in mean log-likelihood that earns a component."),
        Useful(0.01, 0.4, log=True),
    ] = 0.05,
    alpha: Annotated[
        float,
        Field(ge=0.05, le=1, description="The share of each component kept by trimming."),
        Useful(0.3, 1),
    ] = 0.5,
    reject: Annotated[bool, Field(description="If false, plain classification EM.")] = True,
    min_share: Annotated[
        float,
        Field(ge=0, le=1, description="Drop a component with less of the pixels."),
        Useful(0, 0.1),
    ] = 0.02,
    max_spread: Annotated[
        float | None,
        Field(
            gt=0,
            description="Drop minor components over this many resolutions and 2.5× the heaviest.",
        ),
        Useful(5, 60, log=True),
    ] = None,
    floor: Floor = 1.0,
    tolerance: Annotated[
        float,
        Field(ge=0, le=1, description="Stop when shares and weighted means change less."),
        Useful(0.0002, 0.02, log=True),
    ] = 0.002,
    rounds: Rounds = 50,
    keep_classes: KeepClasses = False,
) -> RobustFit:
    """Fit a Gaussian mixture while rejecting outliers (Ichimura, steps 1 to 8).

    Components start at the seeds. Without any, each number of them is fitted to an even sample for
    the curve, and the best is fitted to all. Modes are judged by those fits, splits by themselves.
    """
    if seeds is not None:
        samples = samples.select(seeds.channels)
    if not len(samples):
        nothing = Mixture.of_centres(samples.points, samples.channels)
        return RobustFit(nothing, OutlierCurve(np.zeros(0, int), np.zeros(0), np.zeros(0), 0))

    em = TrimmedEM(
        samples,
        alpha=alpha,
        reject=reject,
        floor=floor,
        min_share=0 if keep_classes else min_share,
        max_spread=None if keep_classes else max_spread,
        tolerance=tolerance,
        rounds=rounds,
    )
    search = replace(em, samples=samples.thinned(_SEARCH_POINTS))
    likelihoods = None
    if seeds is not None:
        starts = [em.narrow_start(seeds.starts_for(samples)[:components])]
    elif start == "splits":
        needs_all = components or criterion == "saturation"
        most = components or max_components
        starts, likelihoods = split_starts(em, most, None if needs_all else penalty)
    else:
        modes = density_modes(search.samples, components or max_components)
        starts = [em.narrow_start(modes[: count + 1]) for count in range(len(modes))]
    starts = starts[-1:] if components else starts
    is_searching = len(starts) > 1

    def fit_all(start: Mixture) -> Mixture:
        return em.fit_keeping(start) if keep_classes else em.fit(start)

    fits = threads.each(search.fit if is_searching else fit_all, starts)
    tried = np.array([len(each) for each in starts])
    if likelihoods is None:
        scores = np.array([search.log_likelihood(fit) - penalty * len(fit) for fit in fits])
    else:
        scores = np.array(likelihoods)[tried - 1] - penalty * tried
    outliers = np.clip([1 - fit.weights.sum() for fit in fits], 0, 1)
    chosen = int(np.argmax(scores)) if criterion == "likelihood" else _saturation(outliers)
    curve = OutlierCurve(tried, outliers, scores, int(tried[chosen]))
    if is_searching and len(search.samples) < len(samples):
        # Which samples the search drew turns on noise, so a steady fit starts afresh.
        return RobustFit(fit_all(fits[chosen] if likelihoods is None else starts[chosen]), curve)
    return RobustFit(fits[chosen], curve)


def _saturation(outliers: Doubles) -> int:
    """The first point of the curve from which the next three hardly differ (section 3.2)."""
    changes = [np.ptp(outliers[index : index + 4]) for index in range(max(len(outliers) - 2, 1))]
    return int(np.argmax(np.array(changes) <= max(_SATURATED, min(changes))))
