description: Each way in which kotera departs from kotera-paper, undone in turn.
pipeline: [kotera, kotera-paper]
combine: one-at-a-time
vary:
  undo:
    nothing: keep
    median prefilter: {nodes: {prefilter: {use: gaussian_prefilter}}}
    weights by slope: {nodes: {samples: {use: tabulate}}}
    coarser cells: {nodes: {samples: {with: {cell: 1}}}}
    adaptive window: {nodes: {density: {with: {h1: 1200}}}}
    higher peak floor: {nodes: {peaks: {with: {floor: 0.001}}}}
    rare peaks: {nodes: {peaks: {with: {rare_distance: null}}}}
    unmatched peaks: {nodes: {synthesis: {with: {keep_unmatched: false}}}}
    support for couples: {nodes: {synthesis: {in: {samples: null}}}}
    wider merging: {nodes: {seeds: {with: {min_distance: 15}}}}
    early stop of k-means: {nodes: {kmeans: {with: {tolerance: 0, rounds: 300}}}}
    repeated Bayes: {nodes: {bayes: {with: {rounds: 1}}}}
    wider covariance floor: {nodes: {bayes: {with: {floor: 0.5}}}}
    edges to their sides: {nodes: {classify: {with: {edges: false}}}}
