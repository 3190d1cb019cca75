{{- if .Values.moco.enabled }}{{ fail "the stand-in does not bundle MOCO" }}{{ end }}
{{- include "lab.account" . }}
{{- include "lab.crds" (dict "root" .) }}
{{- include "lab.workload" (dict "root" . "name" "sunk-controller-manager" "app" "sunk" "image" "coreweave.invalid/sunk:lab" "values" .Values.operator "container" (dict "args" (list "operator")) "pod" (dict "serviceAccountName" "stand-in")) }}
{{- include "lab.scrapes" (dict "name" "sunk" "values" .Values.operator) }}
