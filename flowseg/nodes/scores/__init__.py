"""Judging labels, with a truth or without."""
