description: Major colours smoothed by MAP, then new regions in what was rejected.
extends: ichimura
nodes:
  map:     {use: mrf_map,              in: {features: features, mixture: em.mixture, labels: classify}}
  growing: {use: restricted_growing,   in: {features: features, labels: map}}
  tidy:    {use: remove_small_regions, in: {features: features, labels: growing}}
  labels:  {in: {labels: tidy}}
