description: Object regions that go by what things are, with DINOv2. Needs the learned extra.
extends: regions
nodes:
  backbone:    {use: backbone,              in: {image: image}}
  components:  {use: principal_components,  in: {features: backbone}}
  gather:      {use: gather_alike,          in: {features: components}}

  basins:      {use: watershed_superpixels, in: {edges: edges}, with: {count: 2400, least_side: 6}}
  superpixels: {use: split_mixed,           in: {regions: basins, features: features}}
  # It would give blends along edges a colour of their own, and these small superpixels would show it.
  prefilter:   {skip: true}
  means:       {use: region_means,          in: {regions: superpixels, features: gather}}

  strength:    {with: {weight: 0.5984}}
  sharpness:   {with: {weight: 0.5583}}
  direction:   {with: {alignment: -0.1571, coherence: -1.072}}
  rarity:      {with: {weight: 0.4394}}
  hues:        {with: {weight: 1.056}}
  grain:       {with: {weight: 1.438}}
  meaning:     {use: means_cue, in: {borders: grain, means: means, guide: colour}, with: {weight: 2.12}}

  merge:
    in: {borders: meaning, means: means}
    with:
      texture_weight: 0.7513
      means_weight: 10.33
      difference: 0.7533
      size: 0.4622
      enclosure: 0
      neck: 0.3413
      balance: 0.614
      speck: 50
      adapt: 0.2236
      reference: [1, 3]
      scale: 4.79  # so that the best cut is at the level of regions
