---
crds: {enabled: false, keep: true}
webhook: {}
cainjector: {}
startupapicheck: {enabled: true}
