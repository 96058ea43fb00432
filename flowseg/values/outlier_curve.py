from collections.abc import Sequence

import numpy as np

from flowseg import drawing
from flowseg.base.arrays import Doubles, Integers
from flowseg.graph.value import Laws, Value, array_of


class OutlierCurve(Value):
    """For each number of components tried: the share of outliers, and the penalised likelihood."""

    components: Integers = array_of(np.int64)
    outliers: Doubles = array_of(np.float64)
    scores: Doubles = array_of(np.float64)
    chosen: int

    def layout(self) -> Laws:
        shapes = {self.components.shape, self.outliers.shape, self.scores.shape}
        yield "its arrays are vectors of one length", shapes == {(self.components.size,)}

    def laws(self) -> Laws:
        yield "shares lie in 0..1", ((self.outliers >= 0) & (self.outliers <= 1)).all()
        yield "scores are finite", np.isfinite(self.scores).all()

    def png(self, context: Sequence[Value] = ()) -> bytes:
        return drawing.plots.outlier_curve(self.components, self.outliers, self.scores, self.chosen)
