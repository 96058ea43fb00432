"""Range images. In the order of pipelines/planes.yaml:

to_points, surface_normals, grow_planes, refine_planes, merge_planes and plane_table.
"""
