description: What each part of regions-learned adds.
pipeline: regions-learned
scores: [covering, pri, vi, boundary_f, class_count]
# Leaving a term out shifts all levels, so each variant is cut where it does best on choose_on.
best_level: cut.level
objective: {covering: 1, pri: 1, vi: -0.2}
vary:
  without:
    the backbone: {nodes: {meaning: {skip: true}, merge: {in: {means: null}}}}
    region means: {nodes: {merge: {in: {means: null}}}}
    the border cue: {nodes: {meaning: {skip: true}}}
    its diffusion: {nodes: {meaning: {with: {spread: 0}}}}
    gathering: {nodes: {gather: {skip: true}}}
    balance: {nodes: {merge: {with: {balance: 0}}}}
    a level for each picture: {nodes: {merge: {with: {adapt: 0}}}}
    merging specks sooner: {nodes: {merge: {with: {speck: 0}}}}
    splitting: {nodes: {superpixels: {skip: true}}}
    the cues of regions:
      nodes:
        strength: {with: {weight: 0}}
        sharpness: {skip: true}
        direction: {skip: true}
        rarity: {skip: true}
        hues: {skip: true}
        grain: {skip: true}
