---
prometheus:
  prometheusSpec:
    podMonitorSelectorNilUsesHelmValues: true
    serviceMonitorSelectorNilUsesHelmValues: true
    ruleSelectorNilUsesHelmValues: true
kubeApiServer: {enabled: true}
kubelet: {enabled: true}
alertmanager:
  alertmanagerSpec: {}
grafana: {enabled: true}
kube-state-metrics: {}
prometheus-node-exporter:
  tolerations:
    - {operator: Exists, effect: NoSchedule}
prometheusOperator: {enabled: true}
