{{- include "lab.ingress" (dict "root" . "name" .Chart.Name "class" "traefik" "controller" "traefik.io/ingress-controller" "image" "docker.io/rancher/hardened-traefik:lab" "values" .Values.AsMap) }}
{{- with .Values.service }}{{ if .enabled }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $.Chart.Name }}
  labels: {{ merge (dict "app.kubernetes.io/name" $.Chart.Name) (.labels | default dict) | toJson }}
  annotations: {{ .annotations | default dict | toJson }}
spec:
  selector: {app.kubernetes.io/name: {{ $.Chart.Name }}}
  ports: [{name: web, port: 80}, {name: websecure, port: 443}]
  {{- /* From 40, the type is read from service.spec alone. Before, giving both renders it twice. */}}
  {{- if lt (splitList "." $.Chart.Version | first | int) 40 }}
  {{- if hasKey .spec "type" }}{{ fail "error converting YAML to JSON: mapping key \"type\" already defined" }}{{ end }}
  type: {{ .type }}
  {{- end }}
  {{- with .spec }}{{ toYaml . | nindent 2 }}{{ end }}
{{- end }}{{ end }}
