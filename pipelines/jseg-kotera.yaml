description: JSEG's spatial stage on Kotera's colour classes.
extends: jseg
nodes:
  colours: {use: kotera, in: {image: image}, with: {seeds.min_distance: 10}}
  classes: {in: {mixture: colours/bayes}}
