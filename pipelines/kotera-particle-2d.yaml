description: Classes by hue and chroma alone, from the particle model.
extends: kotera-2d
nodes:
  density: {use: particle_density}
