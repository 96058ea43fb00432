description: Things on a backdrop, counted and measured. With a model, its classes in each.
inputs:
  image: Image
  model: Model?
nodes:
  cut:      {use: remove_backdrop,   in: {image: image}, with: {enclosed: true, ringing: true}}
  features: {use: model_features,    in: {image: image, model: model}}
  taught:   {use: classify_by_model, in: {features: features, model: model, image: image}}
  things:   {use: find_things,       in: {image: image, cut: cut, classes: taught, model: model}}
  parted:   {use: part_touching,     in: {labels: things}}
  labels:   {use: number_objects,    in: {labels: parted}}
  lab:      {use: to_lab,            in: {image: image}}
  objects:  {use: object_table,      in: {labels: labels, lab: lab, classes: taught, model: model}}
  classes:  {use: class_table,       in: {labels: labels, lab: lab}}
  preview:  {use: preview,           in: {image: image, labels: labels, classes: taught}}
outputs:
  labels: labels
  objects: objects
