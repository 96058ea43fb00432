"""Range images. In the order of pipelines/planes.yaml:

to_points, drop_spikes, measure_sensor, grow_planes, refine_planes, merge_planes, refine_planes
again, and plane_table. shade_depth draws the preview, and surface_normals serves ichimura-range.

The stages share `sight` (the noise), `fits`, `survey` (from labels to
moments), `agglomeration` (which pieces are one plane) and `sweeps` (which plane a pixel is on).
"""
