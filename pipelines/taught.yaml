description: Classes that are taught by example, with strokes or whole label pictures.
inputs:
  image: Image
  examples: Examples
nodes:
  colours:    {use: log_colours,         in: {image: image}}
  features:   {use: surroundings,        in: {features: colours}}
  lessons:    {use: sample_examples,     in: {features: features, examples: examples}}
  classifier: {use: train_network,       in: {lessons: lessons}}
  labels:     {use: classify_by_network, in: {features: features, network: classifier, image: image}}
outputs:
  labels: labels
