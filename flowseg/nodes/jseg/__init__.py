"""Deng and Manjunath's JSEG. In the order of pipelines/jseg.yaml:

peer_group_filter, sample_smooth_pixels, the shared kmeans and merge_centres give colour classes.
jseg_regions grows regions on their j_image, and merge_by_histogram ends it.
"""
