description: Whether trimming gives purer classes than plain EM, with six components to start.
pipeline: ichimura
combine: one-at-a-time
scores: [purity, kept_share, delta_e, covering, pri, class_count]
vary:
  em:
    plain: {with: {components: 6, reject: false}}
    alpha 0.25: {with: {components: 6, alpha: 0.25}}
    alpha 0.5: {with: {components: 6, alpha: 0.5}}
    alpha 0.75: {with: {components: 6, alpha: 0.75}}
    alpha 1: {with: {components: 6, alpha: 1}}
