description: Classes by hue and chroma alone, so that shading does not split an object.
extends: kotera
nodes:
  samples:   {with: {channels: [a, b], cell: 1}}
  synthesis: {skip: true}
  seeds:     {with: {min_distance: 10}}
  bayes:     {with: {rounds: 1}}
