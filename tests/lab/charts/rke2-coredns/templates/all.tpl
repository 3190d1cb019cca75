{{- $name := printf "%s-%s" .Release.Name .Chart.Name }}
{{- $server := dict "name" "coredns" "image" "docker.io/rancher/hardened-coredns:lab" }}
{{- $_ := set $server "env" (list (dict "name" "CLUSTER_DOMAIN" "value" .Values.global.clusterDomain)) }}
{{- $_ := set $server "startupProbe" (fromYaml "{tcpSocket: {port: 8181}, periodSeconds: 1, failureThreshold: 120}") }}
{{- $autoscaler := dict "name" "autoscaler" "image" "docker.io/rancher/hardened-cluster-autoscaler:lab" }}
{{- include "lab.admin" (dict "root" . "name" "coredns") }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}
spec:
  clusterIP: {{ splitList "," .Values.global.clusterDNS | first | quote }}
  selector: {k8s-app: kube-dns}
  ports: [{name: udp-53, port: 53, protocol: UDP}]
{{- range list (list $name "kube-dns" $server .Values.AsMap) (list (printf "%s-autoscaler" $name) "rke2-coredns-autoscaler" $autoscaler .Values.autoscaler) }}
{{- $pod := dict "serviceAccountName" "coredns" "priorityClassName" "system-cluster-critical" "dnsPolicy" "Default" "containers" (list (index . 2)) }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ index . 0 }}
  labels: {k8s-app: {{ index . 1 }}}
spec:
  selector:
    matchLabels: {k8s-app: {{ index . 1 }}}
  template:
    metadata:
      labels: {k8s-app: {{ index . 1 }}}
    spec: {{ merge $pod (pick (index . 3) "tolerations" "nodeSelector" "affinity") | toJson }}
{{- end }}
