"""Typed graphs of pure functions. Nothing here knows of images, or of the built-in nodes."""
