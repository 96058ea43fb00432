description: Object regions that go by what things are, with DINOv2. Needs the learned extra.
extends: regions
nodes:
  backbone:   {use: backbone,             in: {image: image}}
  components: {use: principal_components, in: {features: backbone}}
  gather:     {use: gather_alike,         in: {features: components}}
  means:      {use: region_means,         in: {regions: superpixels, features: gather}}
  meaning:    {use: means_cue,            in: {borders: grain, means: means, guide: colour}}
  merge:      {in: {borders: meaning, means: means}}
