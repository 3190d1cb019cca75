---
storageClass:
  create: true
  name: local-path
  defaultClass: false
  reclaimPolicy: Delete
  volumeBindingMode: WaitForFirstConsumer
helperImage: {repository: docker.io/library/busybox, tag: latest}
nodePathMap:
  - paths: [/opt/local-path-provisioner]
configmap:
  helperPod: {tolerations: []}
