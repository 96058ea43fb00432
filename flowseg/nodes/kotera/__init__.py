"""Kotera's colour classes. In the order of pipelines/kotera.yaml:

parzen_density or particle_density, find_peaks, synthesise_3d, merge_peaks, the shared kmeans, and
bayes. box_seeds is the earlier method that the paper compares with.
"""
