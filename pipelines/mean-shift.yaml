description: Comaniciu and Meer's mean shift in colour and position.
inputs:
  image: Image
nodes:
  lab:     {use: to_lab,               in: {image: image}}
  small:   {use: shrink,               in: {features: lab}}
  modes:   {use: mean_shift_filter,    in: {features: small}}
  fuse:    {use: fuse_modes,           in: {features: modes}}
  tidy:    {use: remove_small_regions, in: {labels: fuse, features: modes}, with: {min_share: 0.03}}
  full:    {use: enlarge_labels,       in: {labels: tidy, features: lab}}
  labels:  {use: renumber,             in: {labels: full}}
  preview: {use: preview,              in: {image: image, labels: labels}, with: {style: borders}}
outputs:
  labels: labels
