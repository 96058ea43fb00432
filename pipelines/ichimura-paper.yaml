description: Ichimura's colour segmentation with the paper's own choices, for comparison.
extends: ichimura
nodes:
  features: {with: {polar: true}}
  em:       {with: {criterion: saturation, min_share: 0}}
