{{- $name := include "lab.fullname" . }}
{{- $container := fromYaml `
ports: [{name: metrics, containerPort: 9400}]
env:
  - {name: NVIDIA_VISIBLE_DEVICES, value: all}
  - {name: NODE_NAME, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}
securityContext: {capabilities: {add: [SYS_ADMIN]}}
startupProbe: {httpGet: {path: /health, port: 9400}, periodSeconds: 1, failureThreshold: 120}
` }}
{{- include "lab.workload" (dict "root" . "kind" "DaemonSet" "name" $name "app" .Chart.Name "image" "nvcr.io/nvidia/k8s/dcgm-exporter:4.5.3-4.8.2-distroless" "values" .Values.AsMap "container" $container) }}
{{- if .Values.serviceMonitor.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ $name }}
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: dcgm-exporter}
  endpoints: [{port: metrics}]
{{- end }}
