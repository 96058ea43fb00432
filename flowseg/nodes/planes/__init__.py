"""Range images. In the order of pipelines/planes.yaml:

to_points, surface_normals, grow_planes, refine_planes, merge_planes, refine_planes again, and
plane_table. shade_depth draws the preview.
"""
