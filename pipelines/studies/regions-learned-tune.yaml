description: The powers of the merging cost of regions-learned, and the level at which it is cut.
pipeline: regions-learned
objective: {covering: 1, pri: 1, vi: -0.2}
sampler: cma
trials: 200
search:
  # Photographs alone would take these two lower, and flat patches of a drawing would then merge.
  strength.weight:      {low: 0.4, high: 0.8}
  merge.difference:     {low: 0.55, high: 0.95}

  sharpness.weight:     {low: 0.1, high: 1}
  direction.alignment:  {low: -0.6, high: 0.2}
  direction.coherence:  {low: -1.6, high: -0.5}
  rarity.weight:        {low: 0.1, high: 0.9}
  hues.weight:          {low: 0.5, high: 1.6}
  grain.weight:         {low: 0.8, high: 2}
  meaning.weight:       {low: 1.5, high: 2.9}
  merge.texture_weight: {low: 0.3, high: 2.5, log: true}
  merge.means_weight:   {low: 7, high: 14}
  merge.size:           {low: 0.33, high: 0.57}
  merge.neck:           {low: 0.15, high: 0.5}
  merge.balance:        {low: 0.45, high: 0.85}
  merge.adapt:          {low: 0.1, high: 0.35}
  cut.level:            {low: 0.08143, high: 0.3353, log: true}
