description: Kotera's 3-D Parzen model with the paper's own choices, for comparison.
extends: kotera
nodes:
  prefilter: {use: gaussian_prefilter}
  samples:   {use: tabulate, with: {cell: 1}}
  # The paper leaves h1 open. This gives a window of 3 ΔE at 160,000 pixels.
  density:   {with: {h1: 1200, direct: true}}
  # Only a guard: without a floor, every stray pixel is a peak.
  peaks:     {with: {floor: 0.001, rare_distance: null}}
  synthesis: {in: {samples: null}, with: {keep_unmatched: false}}
  seeds:     {with: {min_distance: 15}}
  kmeans:    {with: {tolerance: 0, rounds: 300}}
  bayes:     {with: {rounds: 1, floor: 0.5}}
  classify:  {with: {edges: false}}
