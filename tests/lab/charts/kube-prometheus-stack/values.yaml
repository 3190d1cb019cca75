---
prometheus:
  prometheusSpec: {podMonitorSelectorNilUsesHelmValues: true}
alertmanager:
  alertmanagerSpec: {}
grafana: {enabled: true}
kube-state-metrics: {}
prometheus-node-exporter:
  tolerations:
    - {operator: Exists, effect: NoSchedule}
prometheusOperator: {enabled: true}
