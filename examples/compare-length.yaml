pipeline: [regions, length.yaml, ../tuned/best.yaml]
choose_on: {scenes: 8}
scenes: 8
best_level: cut.level
scores: [covering, pri, vi, ois_covering]
