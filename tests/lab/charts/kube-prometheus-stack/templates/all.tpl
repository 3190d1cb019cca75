{{- /* Idle pods with the real ones' placement and requests. A test runs Prometheus itself, from the objects at the end. */}}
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
  {{- range list "podMonitor" "serviceMonitor" "rule" }}
  {{ . }}NamespaceSelector: {}
  {{ . }}Selector: {{ get $spec (print . "SelectorNilUsesHelmValues") | ternary (dict "matchLabels" (dict "release" $.Release.Name)) dict | toJson }}
  {{- end }}
{{- if .Values.kubeApiServer.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ $name }}-apiserver
  labels: {release: {{ .Release.Name }}}
spec:
  jobLabel: component
  namespaceSelector: {matchNames: [default]}
  selector:
    matchLabels: {component: apiserver, provider: kubernetes}
  endpoints:
    - port: https
      scheme: https
      bearerTokenFile: /var/run/secrets/kubernetes.io/serviceaccount/token
      tlsConfig: {caFile: /var/run/secrets/kubernetes.io/serviceaccount/ca.crt, serverName: kubernetes}
      metricRelabelings:
        {{- /* The buckets of etcd's requests that the real chart drops. */}}
        - action: drop
          sourceLabels: [__name__, le]
          regex: etcd_request_duration_seconds_bucket;(0\.(15|2|3|35|4|45|[6-9])|1\.(25|5|75)|[34]\.5|[2-46-9]|15|20|40|45|50)(\.0)?
{{- end }}
{{- if .Values.kubelet.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ $name }}-kubelet
  labels: {release: {{ .Release.Name }}}
spec:
  jobLabel: k8s-app
  namespaceSelector: {matchNames: [kube-system]}
  selector:
    matchLabels: {app.kubernetes.io/name: kubelet, k8s-app: kubelet}
  endpoints:
    - port: https-metrics
      scheme: https
      bearerTokenFile: /var/run/secrets/kubernetes.io/serviceaccount/token
      tlsConfig: {insecureSkipVerify: true}
      honorLabels: true
      relabelings: [{action: replace, sourceLabels: [__metrics_path__], targetLabel: metrics_path}]
{{- end }}
