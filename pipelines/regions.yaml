description: Object regions, by merging superpixels on colour, texture and edges.
inputs:
  image: Image
nodes:
  lab:         {use: to_lab,                in: {image: image}}
  small:       {use: shrink,                in: {features: lab}}
  features:    {use: stretch_chroma,        in: {lab: small}}
  edges:       {use: edge_strength,         in: {features: features}}
  superpixels: {use: watershed_superpixels, in: {edges: edges}}

  prefilter:   {use: gaussian_prefilter,    in: {features: features}, with: {sigma: 0.7}}
  samples:     {use: sample_pixels,         in: {features: prefilter}, with: {count: 2000}}
  seeds:       {use: kmeans_plus_plus,      in: {samples: samples}, with: {count: 48}}
  kmeans:      {use: kmeans,                in: {samples: samples, seeds: seeds}, with: {rounds: 5}}
  classify:    {use: classify,              in: {features: prefilter, mixture: kmeans}}
  colour:      {use: class_histograms,      in: {regions: superpixels, classes: classify, mixture: kmeans}}
  texture:     {use: texture_histograms,    in: {regions: superpixels, features: features}}

  borders:     {use: region_borders,        in: {regions: superpixels}}
  strength:    {use: edge_cue,              in: {borders: borders, edges: edges}}
  sharpness:   {use: sharpness_cue,         in: {borders: strength, features: features}}
  direction:   {use: direction_cues,        in: {borders: sharpness, features: features}}
  rarity:      {use: rarity_cue,            in: {borders: direction, classes: classify}}
  hues:        {use: contrast_cue,          in: {borders: rarity, histograms: colour}, with: {spread: 5, weight: 2}}
  grain:       {use: contrast_cue,          in: {borders: hues, histograms: texture}}

  merge:       {use: merge_hierarchy,       in: {borders: grain, colour: colour, texture: texture}}
  hierarchy:   {use: enlarge_hierarchy,     in: {hierarchy: merge, features: lab}}
  cut:         {use: cut_hierarchy,         in: {hierarchy: hierarchy}}
  preview:     {use: preview,               in: {image: image, labels: cut}, with: {style: borders}}
outputs:
  labels: cut
