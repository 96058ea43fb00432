description: Each stage of colours, left out or swapped for the papers' own.
pipeline: colours
combine: one-at-a-time
scores: [covering, pri, vi, unsteady_share, same_count, class_count]
vary:
  prefilter: [keep, median_prefilter, gaussian_prefilter, skip]
  samples: [keep, tabulate]
  rare: [keep, skip]
  seeds:
    splitting: keep
    k-means++: {use: kmeans_plus_plus, with: {count: 4}}
    boxes: {use: box_seeds, with: {count: 4}}
  kmeans: [keep, kmeans]
  bayes: [keep, skip]
  classify.edges: [true, false]
