description: The major directions of a range image's surfaces. Creases are rejected.
extends: ichimura
inputs:
  image: null
  depth: Depth
nodes:
  points:   {use: to_points, in: {depth: depth}}
  features: {use: surface_normals, in: {points: points}}
  samples:  {use: tabulate}
  # Or a broad component would gather the creases. 20 resolutions are about 11 degrees.
  em:       {with: {max_spread: 20, start: modes, floor: 1, rounds: 50}}
  shaded:   {use: shade_depth, in: {depth: depth}}
  preview:  {use: preview, in: {image: shaded, labels: labels}, with: {style: distinct}}
