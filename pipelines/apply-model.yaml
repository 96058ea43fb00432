description: The classes of a model from flowseg fit, the same in every picture.
inputs:
  image: Image
  model: Model
nodes:
  features: {use: model_features,    in: {image: image, model: model}}
  labels:   {use: classify_by_model, in: {features: features, model: model, image: image}}
outputs:
  labels: labels
