description: What each cue and each term of the merging cost adds to regions.
pipeline: regions
combine: one-at-a-time
scores: [covering, pri, vi, boundary_f, class_count]
vary:
  # Leaving a term out shifts all levels, so every variant is cut at the same number of regions.
  without:
    nothing: {nodes: {cut: {with: {regions: 12}}}}
    edge strength: {nodes: {cut: {with: {regions: 12}}, strength: {with: {weight: 0}}}}
    sharpness: {nodes: {cut: {with: {regions: 12}}, sharpness: {skip: true}}}
    direction: {nodes: {cut: {with: {regions: 12}}, direction: {skip: true}}}
    rarity: {nodes: {cut: {with: {regions: 12}}, rarity: {skip: true}}}
    colour contrast: {nodes: {cut: {with: {regions: 12}}, hues: {skip: true}}}
    texture: {nodes: {cut: {with: {regions: 12}}, grain: {skip: true}, merge: {in: {texture: null}}}}
    shape: {nodes: {cut: {with: {regions: 12}}, merge: {with: {enclosure: 0, neck: 0}}}}
