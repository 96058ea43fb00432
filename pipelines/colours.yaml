description: Colour classes that hold still, small vivid ones too. Start here.
inputs:
  image: Image
nodes:
  lab:       {use: to_lab,              in: {image: image}}
  prefilter: {use: bilateral_prefilter, in: {features: lab}}
  samples:   {use: tabulate_interiors,  in: {features: prefilter}, with: {cell: 2.5}}
  rare:      {use: favour_rare,         in: {samples: samples}}
  seeds:     {use: split_seeds,         in: {samples: rare}}
  kmeans:    {use: perceptual_kmeans,   in: {samples: rare, seeds: seeds}}
  bayes:     {use: bayes,               in: {samples: samples, mixture: kmeans}, with: {rounds: 3, floor: 1}}
  classify:  {use: classify,            in: {features: prefilter, mixture: bayes}, with: {edges: true}}
  labels:    {use: renumber,            in: {labels: classify}}
outputs:
  labels: labels
