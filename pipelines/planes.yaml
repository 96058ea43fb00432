description: The planes in a range image, parallel ones apart, each with its equation.
inputs:
  depth: Depth
nodes:
  points:  {use: to_points,       in: {depth: depth}}
  clean:   {use: drop_spikes,     in: {points: points}}
  sensor:  {use: measure_sensor,  in: {points: clean}}
  grow:    {use: grow_planes,     in: {points: clean, sensor: sensor}}
  spread:  {use: refine_planes,   in: {points: clean, sensor: sensor, labels: grow}, with: {contest: false, tolerance: 4}}
  merge:   {use: merge_planes,    in: {points: clean, sensor: sensor, labels: spread}}
  refine:  {use: refine_planes,   in: {points: clean, sensor: sensor, labels: merge}}
  labels:  {use: renumber,        in: {labels: refine}}
  table:   {use: plane_table,     in: {points: clean, labels: labels}}
  normals: {use: surface_normals, in: {points: points}}
  shaded:  {use: shade_depth,     in: {depth: depth}}
  preview: {use: preview,         in: {image: shaded, labels: labels}, with: {style: distinct}}
outputs:
  labels: labels
  planes: table
