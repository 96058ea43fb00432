description: The powers of the merging cost of regions-learned, and the level at which it is cut.
pipeline: regions-learned
objective: {covering: 1, pri: 1, vi: -0.2}
sampler: cma
trials: 250
search:
  # Photographs alone would take these two lower, and flat patches of a drawing would then merge.
  strength.weight:      {low: 0.4, high: 0.9}
  merge.difference:     {low: 0.5, high: 0.8}

  sharpness.weight:     {low: 0, high: 1}
  direction.alignment:  {low: -0.6, high: 0.4}
  direction.coherence:  {low: -1.3, high: 0.1}
  rarity.weight:        {low: -0.1, high: 0.8}
  hues.weight:          {low: 0, high: 1.4}
  grain.weight:         {low: 0.2, high: 1.5}
  meaning.weight:       {low: 1.2, high: 3.2}
  merge.texture_weight: {low: 0.2, high: 2, log: true}
  merge.means_weight:   {low: 5, high: 12}
  merge.size:           {low: 0.25, high: 0.6}
  merge.neck:           {low: 0, high: 0.4}
  merge.balance:        {low: 0.3, high: 0.9}
  merge.adapt:          {low: 0.05, high: 0.35}
  cut.level:            {low: 0.02, high: 0.12, log: true}
