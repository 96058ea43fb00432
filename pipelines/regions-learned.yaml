description: Object regions that go by what things are, with DINOv2. Needs the learned extra.
extends: regions
nodes:
  backbone:    {use: backbone,             in: {image: image}}
  components:  {use: principal_components, in: {features: backbone}}
  gather:      {use: gather_alike,         in: {features: components}}
  means:       {use: region_means,         in: {regions: superpixels, features: gather}}
  meaning:     {use: means_cue,            in: {borders: grain, means: means, guide: colour}, with: {weight: 1.8, spread: 2}}

  basins:      {use: watershed_superpixels, in: {edges: edges}, with: {count: 2400}}
  superpixels: {use: split_mixed, in: {regions: basins, features: features}}
  strength:    {with: {weight: 0.2}}
  sharpness:   {with: {weight: 0.45}}
  direction:   {with: {alignment: -0.15, coherence: -0.5}}
  rarity:      {with: {weight: 0.3}}
  hues:        {with: {weight: 0.7}}
  grain:       {with: {weight: 0.8}}
  merge:
    in: {borders: meaning, means: means}
    with: {texture_weight: 0.7, means_weight: 7.2, difference: 0.45, size: 0.37, enclosure: 0, neck: 0.17, balance: 0.5, adapt: 0.2, reference: [1, 3]}
  cut:         {with: {level: 0.06}}
  prefilter:   {skip: true}
