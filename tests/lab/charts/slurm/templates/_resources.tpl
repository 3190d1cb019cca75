{{- /* Slurm's settings, from text or else a map. As upstream, a false or zero value is left out, and ; splits. */}}
{{- define "slurm.settings" -}}
{{- $items := list }}
{{- range $key, $value := .map }}{{ if $value }}{{ $items = append $items (printf "%s=%s" $key (join "," $value)) }}{{ end }}{{ end }}
{{- .text | default (join ";" $items | replace ";" .separator) }}
{{- end }}

{{- /* A custom resource, from root, kind, name, spec, the part's values, and the key of its container in them. */}}
{{- define "slurm.resource" }}
{{- $container := deepCopy (get .values .container) }}
{{- if kindIs "map" $container.image }}
{{- $_ := set $container "image" (printf "%s:%s" $container.image.repository $container.image.tag) }}
{{- end }}
{{- $chart := printf "%s-%s" .root.Chart.Name .root.Chart.Version }}
{{- $labels := dict "helm.sh/chart" $chart "app.kubernetes.io/part-of" "slurm" "app.kubernetes.io/version" .root.Chart.AppVersion }}
{{- $metadata := merge dict (.values.metadata | default dict) (dict "labels" $labels) }}
{{- $spec := merge (dict .container $container "template" (dict "metadata" $metadata "spec" (.values.podSpec | default dict))) .spec }}
{{- with .values.service }}{{ $_ := set $spec "service" . }}{{ end }}
---
apiVersion: slinky.slurm.net/v1beta1
kind: {{ .kind }}
metadata: {{ merge (dict "name" .name) $metadata | toJson }}
spec: {{ toJson $spec }}
{{- end }}
