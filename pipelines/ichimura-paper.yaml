description: Ichimura's colour segmentation with the paper's own choices, for comparison.
extends: ichimura
nodes:
  features: {with: {polar: true}}
  samples:  {use: tabulate}
  em:       {with: {start: modes, criterion: saturation, min_share: 0, floor: 1, rounds: 50}}
