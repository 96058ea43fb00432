"""The built-in nodes, one stage a file."""

from flowseg.nodes.bayes import bayes as bayes
from flowseg.nodes.box_seeds import box_seeds as box_seeds
from flowseg.nodes.class_table import class_table as class_table
from flowseg.nodes.classify import classify as classify
from flowseg.nodes.find_peaks import find_peaks as find_peaks
from flowseg.nodes.gaussian_prefilter import gaussian_prefilter as gaussian_prefilter
from flowseg.nodes.kmeans import kmeans as kmeans
from flowseg.nodes.kmeans_plus_plus import kmeans_plus_plus as kmeans_plus_plus
from flowseg.nodes.median_prefilter import median_prefilter as median_prefilter
from flowseg.nodes.merge_peaks import merge_peaks as merge_peaks
from flowseg.nodes.particle_density import particle_density as particle_density
from flowseg.nodes.parzen_density import parzen_density as parzen_density
from flowseg.nodes.preview import preview as preview
from flowseg.nodes.renumber import renumber as renumber
from flowseg.nodes.synthesise_3d import synthesise_3d as synthesise_3d
from flowseg.nodes.tabulate import tabulate as tabulate
from flowseg.nodes.to_lab import to_lab as to_lab
