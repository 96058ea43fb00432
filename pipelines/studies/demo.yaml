description: Which of Kotera's stages matter, on generated scenes with known truth.
pipeline: kotera
scenes: 24
vary:
  prefilter: [median_prefilter, gaussian_prefilter, skip]
  density: [parzen_density, particle_density]
  bayes: [keep, skip]
