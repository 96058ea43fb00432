description: The classes of a picture with any number of channels, as colours finds them.
inputs:
  cube: Features
nodes:
  scaled:    {use: scale_bands,         in: {features: cube}}
  prefilter: {use: bilateral_prefilter, in: {features: scaled}, with: {contrast: 11}}
  samples:   {use: tabulate_interiors,  in: {features: prefilter}, with: {cell: 3.5}}
  rare:      {use: favour_rare,         in: {samples: samples}}
  seeds:     {use: split_seeds,         in: {samples: rare}, with: {gain: 6}}
  kmeans:    {use: perceptual_kmeans,   in: {samples: rare, seeds: seeds}}
  bayes:     {use: bayes,               in: {samples: samples, mixture: kmeans}, with: {rounds: 3, floor: 1}}
  classify:  {use: classify,            in: {features: prefilter, mixture: bayes}, with: {edges: true}}
  labels:    {use: renumber,            in: {labels: classify}}
outputs:
  labels: labels
