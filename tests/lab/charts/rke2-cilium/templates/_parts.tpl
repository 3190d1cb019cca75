{{- /* The data of cilium-config. */}}
{{- define "cilium.settings" -}}
{{- $replacement := toString .kubeProxyReplacement }}
{{- if not (has $replacement (list "true" "false")) }}
{{- fail "kubeProxyReplacement must be explicitly set to a valid value (true or false) to continue." }}
{{- end }}
{{- $wanted := dict "ipam" "kubernetes" "kube-proxy-replacement" $replacement "debug" (toString .debug.enabled) }}
{{- $_ := set $wanted "k8s-client-qps" .k8sClientRateLimit.qps }}
{{- $_ := set $wanted "k8s-client-burst" .k8sClientRateLimit.burst }}
{{- $_ := set $wanted "devices" (join " " .devices) }}
{{- if ne .cni.chainingMode "none" }}{{ $_ := set $wanted "cni-chaining-mode" .cni.chainingMode }}{{ end }}
{{- with .l2announcements }}{{ if .enabled }}
{{- $_ := set $wanted "enable-l2-announcements" "true" }}
{{- $_ := set $wanted "l2-announcements-lease-duration" .leaseDuration }}
{{- $_ := set $wanted "l2-announcements-renew-deadline" .leaseRenewDeadline }}
{{- $_ := set $wanted "l2-announcements-retry-period" .leaseRetryPeriod }}
{{- end }}{{ end }}
{{- $settings := dict }}
{{- range $key, $value := $wanted }}{{ with $value }}{{ $_ := set $settings $key (toString .) }}{{ end }}{{ end }}
{{- mergeOverwrite $settings (.extraConfig | default dict) | toJson }}
{{- end }}

{{- /* The agent or the operator, from root, own (its values), kind, name, app, selector, image, port, rolls, pod and spec.
A pod changes with cilium-config only when it `rolls`. */}}
{{- define "cilium.workload" }}
{{- $values := .root.Values }}
{{- $env := dict "PATH" "/opt/lab/code/standin/cilium/bin:/usr/sbin:/usr/bin:/bin" "SERVICE_CIDR" $values.global.serviceCIDR "CLUSTER_CIDR" $values.global.clusterCIDR }}
{{- with $values.k8sServiceHost }}{{ $_ := set $env "KUBERNETES_SERVICE_HOST" . }}{{ end }}
{{- with $values.k8sServicePort }}{{ $_ := set $env "KUBERNETES_SERVICE_PORT" . }}{{ end }}
{{- $container := fromYaml "{terminationMessagePolicy: FallbackToLogsOnError, securityContext: {capabilities: {add: [NET_ADMIN, NET_RAW]}}}" }}
{{- $probe := dict "tcpSocket" (dict "host" "127.0.0.1" "port" .port) "periodSeconds" 2 }}
{{- $image := printf "%s:%s" .image (.own.image.tag | default .root.Chart.AppVersion) }}
{{- $_ := merge $container (dict "name" .app "image" $image "readinessProbe" $probe) }}
{{- $pod := include "lab.hostPod" (dict "container" $container "command" (list (replace "-" "." .app)) "env" $env "writable" .writable "account" "cilium") | fromJson }}
{{- $labels := merge (dict "app.kubernetes.io/name" .app "app.kubernetes.io/part-of" "cilium") .selector }}
{{- $checksum := dict "cilium.io/cilium-configmap-checksum" (include "cilium.settings" $values | sha256sum) }}
---
apiVersion: apps/v1
kind: {{ .kind }}
metadata:
  name: {{ .name }}
  labels: {{ toJson $labels }}
  annotations: {{ .own.annotations | default dict | toJson }}
spec:
  {{- toYaml .spec | nindent 2 }}
  selector:
    matchLabels: {{ toJson .selector }}
  template:
    metadata:
      labels: {{ merge dict $labels (.own.podLabels | default dict) | toJson }}
      annotations: {{ merge dict (.own.podAnnotations | default dict) (empty .rolls | ternary dict $checksum) | toJson }}
    spec: {{ merge $pod .pod (pick .own "tolerations" "nodeSelector") | toJson }}
{{- end }}
