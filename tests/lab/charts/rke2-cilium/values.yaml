---
image:
  repository: docker.io/rancher/mirrored-cilium-cilium
kubeProxyReplacement: "false"
cni:
  chainingMode: portmap
debug:
  enabled: false
l2announcements:
  enabled: false
k8sClientRateLimit: {}
tolerations:
  - operator: Exists
operator:
  image:
    repository: docker.io/rancher/mirrored-cilium-operator
  replicas: 2
  tolerations:
    - {key: node-role.kubernetes.io/control-plane, operator: Exists}
    - {key: node-role.kubernetes.io/master, operator: Exists}
    - {key: node-role.kubernetes.io/etcd, operator: Exists}
    - {key: node.kubernetes.io/not-ready, operator: Exists}
    - {key: node.cloudprovider.kubernetes.io/uninitialized, operator: Exists}
