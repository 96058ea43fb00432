description: The powers of the merging cost of regions, and the level at which it is cut.
pipeline: regions
objective: {covering: 1, pri: 1, vi: -0.2}
sampler: cma
trials: 300
search:
  sharpness.weight:     {low: 0, high: 2}
  direction.alignment:  {low: -0.5, high: 1.5}
  direction.coherence:  {low: -3, high: 0}
  rarity.weight:        {low: 0, high: 2}
  hues.weight:          {low: 0.5, high: 3.5}
  grain.weight:         {low: 0, high: 1.5}
  merge.texture_weight: {low: 0.7, high: 6, log: true}
  merge.difference:     {low: 0.5, high: 2}
  merge.size:           {low: 0.1, high: 0.8}
  merge.enclosure:      {low: 0, high: 1.5}
  merge.neck:           {low: 0, high: 1}
  merge.adapt:          {low: 0, high: 0.5}
  cut.level:            {low: 0.04, high: 0.6, log: true}
