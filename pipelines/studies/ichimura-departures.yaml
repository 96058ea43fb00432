description: Each way in which ichimura departs from ichimura-paper, undone in turn.
pipeline: [ichimura, ichimura-paper]
combine: one-at-a-time
scores: [covering, pri, vi, purity, kept_share, class_count]
vary:
  features.polar: [false, true]
  em.criterion: [likelihood, saturation]
  em.min_share: [0.02, 0]
