description: Parzen seeds into trimmed EM, then MAP. Extreme outliers stay rejected.
extends: kotera
nodes:
  samples:  {with: {cell: 1}}
  em:       {use: trimmed_em, in: {samples: samples, seeds: seeds}, with: {min_share: 0}}
  classify: {in: {mixture: em.mixture}, with: {edges: false}}
  map:      {use: mrf_map, in: {features: prefilter, mixture: em.mixture, labels: classify}}
  labels:   {in: {labels: map}}
  kmeans:   null
  bayes:    null
