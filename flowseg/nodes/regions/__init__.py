"""Object regions. In the order of pipelines/regions.yaml:

edge_strength and watershed_superpixels; their histograms; region_borders and the cues on those;
merge_hierarchy, enlarge_hierarchy and cut_hierarchy.
"""
