{{- include "lab.account" . }}
{{- if .Values.crds.enabled }}
{{- include "lab.crds" (dict "root" .) }}
{{- end }}
{{- include "lab.workload" (dict "root" . "name" "slurm-operator" "app" "slurm-operator" "image" "ghcr.io/slinkyproject/slurm-operator:1.2.1" "values" .Values.operator "pod" (dict "serviceAccountName" "stand-in")) }}
{{- include "lab.webhook" (dict "root" . "name" "slurm-operator-webhook" "app" "slurm-operator-webhook" "group" "slinky.slurm.net" "image" "ghcr.io/slinkyproject/slurm-operator-webhook:1.2.1" "values" .Values.webhook) }}
