{{- $name := printf "%s-controller" .Chart.Name }}
{{- include "lab.ingress" (dict "root" . "name" $name "class" "nginx" "controller" "k8s.io/ingress-nginx" "image" "docker.io/rancher/nginx-ingress-controller:lab" "values" .Values.controller) }}
{{- with .Values.controller.service }}{{ if .enabled }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}
  labels: {{ merge (dict "app.kubernetes.io/name" $.Chart.Name "app.kubernetes.io/component" "controller") (.labels | default dict) | toJson }}
  annotations: {{ .annotations | default dict | toJson }}
spec:
  selector: {app.kubernetes.io/name: {{ $.Chart.Name }}}
  ports: [{name: http, port: 80}, {name: https, port: 443}]
  {{- pick . "type" "loadBalancerIP" "loadBalancerClass" "externalTrafficPolicy" | toYaml | nindent 2 }}
{{- end }}{{ end }}
