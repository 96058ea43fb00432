"""Colour classes that hold still. In the order of pipelines/colours.yaml:

the shared bilateral_prefilter and tabulate_interiors, favour_rare, split_seeds, perceptual_kmeans,
and Kotera's bayes. `perception` is the distance by which colours are told apart.
"""
