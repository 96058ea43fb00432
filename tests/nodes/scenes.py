"""Features with a mixture and labels, for the stages that refine those."""

import numpy as np
from hypothesis import strategies as st

from flowseg.values import Labels, Mixture
from tests.helpers import features_of

THRESHOLD = 6.0


@st.composite
def scenes(draw):
    random = np.random.default_rng(draw(st.integers(0, 9999)))
    shape = draw(st.integers(1, 9)), draw(st.integers(1, 9))
    mask = random.random(shape) < draw(st.sampled_from([1, 0.8]))
    features = features_of(random.normal(0, 3, (2, *shape)), mask)
    covariances = [np.diag(random.uniform(0.5, 4, 2)) + 0.3 for _ in range(3)]
    thresholds = draw(st.sampled_from([None, [THRESHOLD] * 3]))
    means = random.normal(0, 2, (3, 2))
    mixture = Mixture(means, covariances, [0.2, 0.3, 0.4], ("u", "v"), thresholds=thresholds)
    ids = random.integers(0 if thresholds else 1, 4, shape) * mask
    return features, mixture, Labels(ids, mask)
