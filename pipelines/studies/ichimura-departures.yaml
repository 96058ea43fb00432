description: Each way in which ichimura departs from ichimura-paper, undone in turn.
pipeline: [ichimura, ichimura-paper]
combine: one-at-a-time
scores: [covering, pri, vi, unsteady_share, purity, kept_share, class_count]
vary:
  features.polar: [false, true]
  samples: [keep, tabulate]
  em.start: [splits, modes]
  em.criterion: [likelihood, saturation]
  em.min_share: [0.02, 0]
