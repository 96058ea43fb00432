description: Colour classes from the peaks of the Parzen density in CIELAB.
inputs:
  image: Image
nodes:
  lab:       {use: to_lab,             in: {image: image}}
  prefilter: {use: median_prefilter,   in: {features: lab}}
  samples:   {use: tabulate_interiors, in: {features: prefilter}, with: {cell: 2}}
  density:   {use: parzen_density,     in: {samples: samples}}
  peaks:     {use: find_peaks,         in: {density: density}}
  synthesis: {use: synthesise_3d,      in: {seeds: peaks, samples: samples}}
  seeds:     {use: merge_peaks,        in: {seeds: synthesis}}
  kmeans:    {use: kmeans,             in: {samples: samples, seeds: seeds}}
  bayes:     {use: bayes,              in: {samples: samples, mixture: kmeans}}
  classify:  {use: classify,           in: {features: prefilter, mixture: bayes}, with: {edges: true}}
  labels:    {use: renumber,           in: {labels: classify}}
outputs:
  labels: labels
