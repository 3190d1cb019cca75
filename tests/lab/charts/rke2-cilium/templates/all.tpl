{{- include "lab.admin" (dict "root" . "name" "cilium") }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: cilium-config
data: {{ include "cilium.settings" .Values }}

{{- $agent := fromYaml `
kind: DaemonSet
name: cilium
app: cilium-agent
selector: {k8s-app: cilium}
port: 9879
writable: [/etc/cni/net.d, /run/cilium]
pod: {priorityClassName: system-node-critical}
spec: {updateStrategy: {type: RollingUpdate, rollingUpdate: {maxUnavailable: 2}}}
` }}
{{- $_ := set $agent "root" . }}
{{- $_ := set $agent "own" .Values.AsMap }}
{{- include "cilium.workload" (merge $agent (dict "image" .Values.image.repository "rolls" .Values.rollOutCiliumPods)) }}

{{- $own := .Values.operator }}
{{- $operator := fromYaml `
kind: Deployment
name: cilium-operator
app: cilium-operator
selector: {io.cilium/app: operator, name: cilium-operator}
port: 9234
pod:
  affinity:
    podAntiAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        - {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {io.cilium/app: operator}}}
` }}
{{- $rolling := dict "maxSurge" "25%" "maxUnavailable" (eq (int $own.replicas) 1 | ternary "100%" "50%") }}
{{- $_ := set $operator "spec" (dict "replicas" $own.replicas "strategy" (dict "type" "RollingUpdate" "rollingUpdate" $rolling)) }}
{{- $_ := set $operator "root" . }}
{{- $_ := set $operator "own" $own }}
{{- include "cilium.workload" (merge $operator (dict "image" (printf "%s-generic" $own.image.repository) "rolls" $own.rollOutPods)) }}
