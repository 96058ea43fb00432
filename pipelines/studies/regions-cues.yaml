description: What each cue and each term of the merging cost adds to regions.
pipeline: regions
scores: [covering, pri, vi, boundary_f, class_count]
# Leaving a term out shifts all levels, so each variant is cut where it does best on choose_on.
best_level: cut.level
objective: {covering: 1, pri: 1, vi: -0.2}
vary:
  without:
    edge strength: {nodes: {strength: {with: {weight: 0}}}}
    sharpness: {nodes: {sharpness: {skip: true}}}
    direction: {nodes: {direction: {skip: true}}}
    rarity: {nodes: {rarity: {skip: true}}}
    colour contrast: {nodes: {hues: {skip: true}}}
    texture: {nodes: {grain: {skip: true}, merge: {in: {texture: null}}}}
    shape: {nodes: {merge: {with: {enclosure: 0, neck: 0}}}}
