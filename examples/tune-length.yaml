pipeline: length.yaml
choose_on: {scenes: 8}
scenes: 8
search: {length.weight: auto, length.half: auto, cut.level: auto}
objective: covering
trials: 30
