{{- /* The classes exist whether or not a node has their handlers. */}}
{{- range list "nvidia" "nvidia-experimental" "crun" }}
---
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata:
  name: {{ . }}
handler: {{ . }}
{{- end }}
