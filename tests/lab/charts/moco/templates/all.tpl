{{- include "lab.account" . }}
{{- if .Values.crds.enabled }}
{{- include "lab.crds" (dict "root" . "annotations" (dict "helm.sh/resource-policy" "keep")) }}
{{- end }}
{{- include "lab.webhook" (dict "root" . "name" "moco-controller" "app" "moco" "group" "moco.cybozu.com" "image" "ghcr.io/cybozu-go/moco:0.36.0" "values" .Values.AsMap "replicas" .Values.replicaCount) }}
