---
crds: {enabled: false}
operator: {}
webhook: {}
