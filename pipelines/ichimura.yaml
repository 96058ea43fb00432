description: Only the major colours, kept pure. Edges and details are rejected.
inputs:
  image: Image
nodes:
  features: {use: to_munsell,         in: {image: image}}
  samples:  {use: tabulate_interiors, in: {features: features}}
  em:       {use: trimmed_em,         in: {samples: samples}, with: {start: splits, floor: 1.5, rounds: 10}}
  classify: {use: classify,           in: {features: features, mixture: em.mixture}}
  labels:   {use: renumber,           in: {labels: classify}}
outputs:
  labels: labels
  curve: em.curve
