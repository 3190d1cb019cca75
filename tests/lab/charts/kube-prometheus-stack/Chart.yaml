---
apiVersion: v2
name: kube-prometheus-stack
version: 88.5.3
description: Stand-in for the lab
annotations:
  crds: monitoring.coreos.com/v1 PodMonitor Prometheus PrometheusRule ServiceMonitor
