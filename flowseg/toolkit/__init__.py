"""What several nodes need. It is public, for users' nodes too."""

from flowseg.toolkit.cells import cells_of
from flowseg.toolkit.centres import nearest_centres, splits
from flowseg.toolkit.edge_pixels import settle_edges
from flowseg.toolkit.filters import blur
from flowseg.toolkit.grids import Grid, adaptive_bandwidth, planes_of
from flowseg.toolkit.moments import covariance_floor, fit_classes, mean_and_covariance
from flowseg.toolkit.pixels import class_means, lab_of
from flowseg.toolkit.regions import borders, connected

__all__ = [
    "Grid",
    "adaptive_bandwidth",
    "blur",
    "borders",
    "cells_of",
    "class_means",
    "connected",
    "covariance_floor",
    "fit_classes",
    "lab_of",
    "mean_and_covariance",
    "nearest_centres",
    "planes_of",
    "settle_edges",
    "splits",
]
