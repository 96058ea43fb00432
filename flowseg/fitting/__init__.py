"""Fitting one model to many pictures."""

from flowseg.fitting.pooled_fit import Fitted, fit

__all__ = ["Fitted", "fit"]
