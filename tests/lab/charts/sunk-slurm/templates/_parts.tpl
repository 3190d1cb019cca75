{{- /* The arguments of lab.pod for a part, from root, role and values. `users` mounts what users work with. */}}
{{- define "sunk.part" }}
{{- $all := .root.Values }}{{ $name := .root.Release.Name }}
{{- $values := deepCopy .values }}
{{- with $values.affinity | default $all.global.nodeSelector.affinity }}{{ $_ := set $values "affinity" . }}{{ end }}
{{- $volumes := list (dict "name" "conf" "configMap" (dict "name" (printf "%s-slurm-conf" $name))) }}
{{- $volumes = append $volumes (dict "name" "munge" "secret" (dict "secretName" (printf "%s-munge-key" $name))) }}
{{- $volumes = append $volumes (dict "name" "users" "secret" (dict "secretName" (printf "%s-nsscache" $name))) }}
{{- $mounts := list (dict "name" "conf" "mountPath" "/mnt/slurm") (dict "name" "munge" "mountPath" "/mnt/munge") (dict "name" "users" "mountPath" "/etc/nsscache") }}
{{- if .users }}{{ $volumes = concat $volumes $all.global.volumes }}{{ $mounts = concat $mounts $all.global.volumeMounts }}{{ end }}
{{- with $all.controller.etcConfigMap }}
{{- $volumes = append $volumes (dict "name" "etc" "configMap" (dict "name" .)) }}
{{- $mounts = append $mounts (dict "name" "etc" "mountPath" "/mnt/etc") }}
{{- end }}
{{- range $kind := eq .role "slurmd" | ternary (list "prolog" "epilog") list }}
{{- with get $all.compute (printf "%sConfigMap" $kind) }}
{{- $volumes = append $volumes (dict "name" $kind "configMap" (dict "name" . "defaultMode" 493)) }}
{{- $mounts = append $mounts (dict "name" $kind "mountPath" (printf "/etc/slurm/%s.d" $kind)) }}
{{- end }}
{{- end }}
{{- with .claim }}
{{- $volumes = append $volumes (dict "name" "own" "persistentVolumeClaim" (dict "claimName" .)) }}
{{- $mounts = append $mounts (dict "name" "own" "mountPath" "/mnt/own") }}
{{- end }}
{{- $container := merge (dict "name" .role "args" (list .role) "volumeMounts" $mounts) (.container | default dict) }}
{{- with .port }}{{ $_ := set $container "startupProbe" (dict "tcpSocket" (dict "port" .) "periodSeconds" 1 "failureThreshold" 300) }}{{ end }}
{{- $pod := dict "volumes" $volumes "serviceAccountName" "stand-in" "enableServiceLinks" false "securityContext" ($values.podSecurityContext | default dict) }}
{{- $image := $values.image | default (dict "repository" "coreweave.invalid/sunk" "tag" "lab") }}
{{- toJson (dict "values" $values "container" $container "pod" $pod "image" (printf "%s:%s" $image.repository $image.tag)) }}
{{- end }}

{{- /* A part's workload, from the same and name, app and optionally kind. One with a port has a Service. */}}
{{- define "sunk.workload" }}
{{- $name := printf "%s-%s" .root.Release.Name .name }}
{{- include "lab.workload" (merge (include "sunk.part" . | fromJson) (dict "name" $name) (pick . "root" "app" "kind")) }}
{{- if .port }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}
spec: {{ merge (dict "selector" (dict "app.kubernetes.io/name" .app) "ports" (list (dict "port" .port))) (.values.service | default dict) | toJson }}
{{- end }}
{{- end }}

{{- define "sunk.claim" }}
{{- $spec := dict "accessModes" (.accessModes | default (list "ReadWriteOnce")) "resources" (dict "requests" (dict "storage" .size)) }}
{{- merge $spec (pick . "storageClassName") | toJson }}
{{- end }}

{{- define "sunk.mebibytes" }}
{{- mul (regexFind "^[0-9]+" (toString .)) (hasSuffix "Gi" (toString .) | ternary 1024 1) }}
{{- end }}

{{- define "sunk.settings" }}
{{- range $key, $value := . }} {{ $key }}={{ kindIs "float64" $value | ternary (int $value) $value }}{{ end }}
{{- end }}
