"""Ichimura's robust clustering. In the order of pipelines/ichimura-full.yaml:

to_munsell, trimmed_em, mrf_map and restricted_growing. trimmed_em searches for the number of
components, from split_starts or density_modes; each of its fits is a robust_fit, whose kernels hold
steps 1 to 8.
"""
