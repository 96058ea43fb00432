"""Fitting and applying mixtures, as several methods do."""
