"""Fitting one model to many pictures."""

from flowseg.fitting.applying import applying
from flowseg.fitting.fitting import Fitted, fit

__all__ = ["Fitted", "applying", "fit"]
