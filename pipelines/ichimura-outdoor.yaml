description: Major regions by colour and position.
extends: ichimura
nodes:
  position: {use: add_position, in: {features: features}}
  samples:  {use: sample_pixels, in: {features: position}, with: {count: 40000}}
  em:       {with: {penalty: 0.1}}
  classify: {in: {features: position}}
