description: What MAP adds, and whether the growing threshold matters.
pipeline: ichimura-full
combine: one-at-a-time
vary:
  map: [keep, skip]
  growing.threshold: [5, 10, 20, 40]
  tidy: [keep, skip]
