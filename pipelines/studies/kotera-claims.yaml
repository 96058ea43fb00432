description: The claims of Kotera's paper, each against kotera as it stands.
pipeline: kotera
combine: one-at-a-time
repeats: 3
vary:
  bayes: [keep, skip]
  density:
    parzen: keep
    direct sum: {with: {direct: true}}
    particle: particle_density
  dimensions:
    3-D: keep
    2-D:
      nodes:
        samples: {with: {channels: [a, b], cell: 1}}
        seeds: {with: {min_distance: 10}}
  seeds:
    density peaks: keep
    # Four is the median number of classes that the peaks give.
    k-means++: {use: kmeans_plus_plus, with: {count: 4}}
    boxes: {use: box_seeds, with: {count: 4}}
  prefilter: [median_prefilter, gaussian_prefilter, skip]
