{{- $name := include "lab.fullname" . }}
{{- $provisioner := .Values.storageClass.provisionerName | default (printf "cluster.local/%s" $name) }}
{{- $helper := dict "namespace" .Release.Namespace "tolerations" .Values.configmap.helperPod.tolerations "image" (printf "%s:%v" .Values.helperImage.repository .Values.helperImage.tag) }}
{{- $env := list (dict "name" "PROVISIONER_NAME" "value" $provisioner) (dict "name" "HELPER_POD" "value" (toJson $helper)) (dict "name" "FOLDER" "value" (first (first .Values.nodePathMap).paths)) }}
{{- include "lab.account" . }}
{{- include "lab.workload" (dict "root" . "name" $name "app" .Chart.Name "image" "docker.io/rancher/local-path-provisioner:v0.0.37" "values" .Values.AsMap "container" (dict "env" $env) "pod" (dict "serviceAccountName" "stand-in")) }}
{{- with .Values.storageClass }}
{{- if .create }}
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: {{ .name }}
  annotations:
    storageclass.kubernetes.io/is-default-class: {{ quote .defaultClass }}
provisioner: {{ $provisioner }}
allowVolumeExpansion: true
reclaimPolicy: {{ .reclaimPolicy }}
volumeBindingMode: {{ .volumeBindingMode }}
{{- end }}
{{- end }}
