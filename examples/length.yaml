extends: regions
nodes:
  length: {use: length_cue, in: {borders: grain}}
  merge:  {in: {borders: length}}
