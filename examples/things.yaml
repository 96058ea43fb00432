extends: colours
nodes:
  backbone:   {use: backbone,             in: {image: image}}
  components: {use: principal_components, in: {features: backbone}, with: {count: 4}}
  joined:     {use: join_features,        in: {first: prefilter, second: components}, with: {second_weight: 0.5}}
  samples:    {in: {features: joined}}
  classify:   {in: {features: joined}}
