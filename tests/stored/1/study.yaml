format: 1
pipeline: pipeline.yaml
scenes: 2
vary:
  bayes: [keep, skip]
  seeds.min_distance: [12, 20]
