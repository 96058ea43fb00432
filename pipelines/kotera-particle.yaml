description: Colour classes from the peaks of the particle model in CIELAB.
extends: kotera
nodes:
  density: {use: particle_density}
