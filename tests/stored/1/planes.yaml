description: The planes in a range image, parallel ones apart, each with its equation.
inputs:
  depth: Depth
nodes:
  points:  {use: to_points,       in: {depth: depth}}
  normals: {use: surface_normals, in: {points: points}}
  grow:    {use: grow_planes,     in: {points: points, normals: normals}}
  spread:  {use: refine_planes,   in: {points: points, labels: grow}, with: {rounds: 1, tolerance: 4}}
  merge:   {use: merge_planes,    in: {points: points, labels: spread}}
  refine:  {use: refine_planes,   in: {points: points, labels: merge}}
  labels:  {use: renumber,        in: {labels: refine}}
  table:   {use: plane_table,     in: {points: points, labels: labels}}
  shaded:  {use: shade_depth,     in: {depth: depth}}
  preview: {use: preview,         in: {image: shaded, labels: labels}, with: {style: distinct}}
outputs:
  labels: labels
  planes: table
