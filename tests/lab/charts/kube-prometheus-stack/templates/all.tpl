{{- /* Idle pods with the real ones' placement and requests. Nothing is scraped. */}}
{{- $name := include "lab.fullname" . | trunc 26 | trimSuffix "-" }}
{{- $spec := .Values.prometheus.prometheusSpec }}
{{- include "lab.workload" (dict "root" . "kind" "StatefulSet" "name" (printf "prometheus-%s-prometheus" $name) "app" "prometheus" "image" "quay.io/prometheus/prometheus:lab" "values" $spec) }}
{{- include "lab.workload" (dict "root" . "kind" "StatefulSet" "name" (printf "alertmanager-%s" $name) "app" "alertmanager" "image" "quay.io/prometheus/alertmanager:lab" "values" .Values.alertmanager.alertmanagerSpec) }}
{{- if .Values.grafana.enabled }}
{{- include "lab.workload" (dict "root" . "name" (printf "%s-grafana" .Release.Name) "app" "grafana" "image" "docker.io/grafana/grafana:lab" "values" .Values.grafana) }}
{{- end }}
{{- include "lab.workload" (dict "root" . "name" (printf "%s-kube-state-metrics" .Release.Name) "app" "kube-state-metrics" "image" "registry.k8s.io/kube-state-metrics/kube-state-metrics:lab" "values" (get .Values "kube-state-metrics")) }}
{{- include "lab.workload" (dict "root" . "kind" "DaemonSet" "name" (printf "%s-prometheus-node-exporter" .Release.Name) "app" "prometheus-node-exporter" "image" "quay.io/prometheus/node-exporter:lab" "values" (get .Values "prometheus-node-exporter") "pod" (dict "hostPID" true)) }}
{{- if .Values.prometheusOperator.enabled }}
{{- include "lab.workload" (dict "root" . "name" (printf "%s-operator" $name) "app" "prometheus-operator" "image" "quay.io/prometheus-operator/prometheus-operator:lab" "values" .Values.prometheusOperator) }}
{{- end }}
---
apiVersion: monitoring.coreos.com/v1
kind: Prometheus
metadata:
  name: {{ $name }}-prometheus
  labels: {release: {{ .Release.Name }}}
spec:
  podMonitorNamespaceSelector: {}
  podMonitorSelector: {{ $spec.podMonitorSelectorNilUsesHelmValues | ternary (dict "matchLabels" (dict "release" .Release.Name)) dict | toJson }}
