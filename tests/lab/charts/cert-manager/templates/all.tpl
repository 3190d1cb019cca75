{{- $name := include "lab.fullname" . }}
{{- $pod := fromYaml `
serviceAccountName: stand-in
securityContext: {runAsNonRoot: true, runAsUser: 1000, seccompProfile: {type: RuntimeDefault}}
` }}
{{- $container := fromYaml "securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}" }}
{{- $image := "quay.io/jetstack/cert-manager-%s:v1.21.1" }}
{{- include "lab.account" . }}
{{- if .Values.crds.enabled }}
{{- include "lab.crds" (dict "root" . "annotations" (.Values.crds.keep | ternary (dict "helm.sh/resource-policy" "keep") dict)) }}
{{- end }}
{{- include "lab.workload" (dict "root" . "name" $name "app" "cert-manager" "image" (printf $image "controller") "values" .Values.AsMap "pod" $pod "container" $container) }}
{{- range list "cainjector" "webhook" }}
{{- include "lab.workload" (dict "root" $ "name" (printf "%s-%s" $name .) "app" . "image" (printf $image .) "values" (get $.Values .) "pod" $pod "container" $container) }}
{{- end }}
{{- if .Values.startupapicheck.enabled }}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ $name }}-startupapicheck
  annotations:
    helm.sh/hook: post-install
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec:
  template: {{ include "lab.pod" (dict "root" . "app" "startupapicheck" "image" (printf $image "startupapicheck") "values" .Values.startupapicheck "pod" (merge (dict "restartPolicy" "OnFailure") $pod) "container" $container) }}
{{- end }}
