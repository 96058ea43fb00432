"""Object regions. In the order of pipelines/regions.yaml:

On shrunken CIELAB with stretched chroma: edge_strength and watershed_superpixels; their histograms
of texture, and of classes from the shared kmeans; region_borders and the cues on those;
merge_hierarchy, enlarge_hierarchy and cut_hierarchy. pipelines/regions-learned.yaml adds
split_mixed, region_means and means_cue.
"""
