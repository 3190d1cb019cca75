{{- $name := .Chart.Name }}
{{- $config := .Values.config }}
{{- if eq .Release.Namespace "default" }}{{ fail "Running in the 'default' namespace is not recommended." }}{{ end }}
{{- if and $config.name $config.map }}{{ fail "Only one of 'config.name' or 'config.map' should ever be set for a given deployment." }}{{ end }}
{{- $default := $config.default | default (eq (len $config.map) 1 | ternary (keys $config.map | first) "default") }}
{{- if and $config.map (not $config.default) (not (hasKey $config.map $default)) }}
{{- fail "A default config must be provided when more than one configuration is set in 'config.map'." }}
{{- end }}
{{- $configured := or $config.name $config.map }}
{{- $image := printf "%s:%s" .Values.image.repository (.Values.image.tag | default (printf "v%s" .Chart.Version)) }}
{{- $container := dict "name" (printf "%s-ctr" $name) "image" $image }}
{{- if $configured }}{{ $_ := set $container "volumeMounts" (list (dict "name" "configs" "mountPath" "/available-configs")) }}{{ end }}
{{- $env := dict "KUBERNETES_SERVICE_HOST" "127.0.0.1" "KUBERNETES_SERVICE_PORT" "6443" "NVIDIA_VISIBLE_DEVICES" "all" "DEFAULT_CONFIG" $default }}
{{- $pod := include "lab.hostPod" (dict "container" $container "command" (list "gpu.plugin" .Chart.Version) "env" $env "writable" (list "/var/lib/kubelet/device-plugins") "account" $name) | fromJson }}
{{- if $configured }}
{{- $source := dict "name" ($config.name | default (printf "%s-configs" $name)) }}
{{- $_ := set $pod "volumes" (append $pod.volumes (dict "name" "configs" "configMap" $source)) }}
{{- end }}
{{- include "lab.admin" (dict "root" . "name" $name) }}
{{- with $config.map }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $name }}-configs
data: {{ toJson . }}
{{- end }}
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: {{ $name }}
  labels: {app.kubernetes.io/name: {{ $name }}}
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: {{ $name }}}
  template:
    metadata:
      labels: {app.kubernetes.io/name: {{ $name }}}
      annotations: {checksum/config: {{ toJson $config.map | sha256sum | quote }}}
    spec: {{ merge $pod (pick .Values.AsMap "runtimeClassName" "nodeSelector" "affinity" "tolerations" "priorityClassName") | toJson }}
