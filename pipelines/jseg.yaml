description: Deng and Manjunath's JSEG, which parts textures by how their colour classes mix.
inputs:
  image: Image
nodes:
  lab:     {use: to_lab,               in: {image: image}}
  small:   {use: shrink,               in: {features: lab}, with: {pixels: 400000}}
  peers:   {use: peer_group_filter,    in: {features: small}}
  samples: {use: sample_smooth_pixels, in: {features: peers.features, roughness: peers.roughness}}
  seeds:   {use: kmeans_plus_plus,     in: {samples: samples}, with: {count: 20}}
  kmeans:  {use: kmeans,               in: {samples: samples, seeds: seeds}}
  palette: {use: merge_centres,        in: {samples: samples, mixture: kmeans}}
  classes: {use: classify,             in: {features: peers.features, mixture: palette}}
  grow:    {use: jseg_regions,         in: {classes: classes}}
  merge:   {use: merge_by_histogram,   in: {labels: grow, classes: classes}}
  full:    {use: enlarge_labels,       in: {labels: merge, features: lab}}
  labels:  {use: renumber,             in: {labels: full}}
  preview: {use: preview,              in: {image: image, labels: labels}, with: {style: borders}}
outputs:
  labels: labels
