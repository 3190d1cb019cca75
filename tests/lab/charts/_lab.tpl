{{- /* Shared by all stand-in charts: support/charts.py adds this file to each. */}}

{{- define "lab.fullname" -}}
{{ contains .Chart.Name .Release.Name | ternary .Release.Name (printf "%s-%s" .Release.Name .Chart.Name) }}
{{- end }}

{{- /* A pod template, from root, app, image and values (the part's own), and optionally container and pod. */}}
{{- define "lab.pod" -}}
{{- $labels := dict "app.kubernetes.io/name" .app "app.kubernetes.io/instance" .root.Release.Name }}
{{- $container := merge (dict "name" .app "image" .image) (.container | default dict) (pick .values "resources") }}
{{- $placement := pick .values "tolerations" "affinity" "nodeSelector" "priorityClassName" }}
{{- with .values.runtimeClassName }}{{ $_ := set $placement "runtimeClassName" . }}{{ end }}
{{- $pod := merge (dict "containers" (list $container)) (.pod | default dict) $placement }}
{{- toJson (dict "metadata" (dict "labels" $labels) "spec" $pod) }}
{{- end }}

{{- /* A workload, from the same and name, and optionally kind and replicas. */}}
{{- define "lab.workload" }}
{{- $template := include "lab.pod" . | fromJson }}
---
apiVersion: apps/v1
kind: {{ .kind | default "Deployment" }}
metadata:
  name: {{ .name }}
  labels: {{ merge (dict "release" .root.Release.Name) $template.metadata.labels | toJson }}
spec:
  {{- with .replicas }}
  replicas: {{ . }}
  {{- end }}
  selector:
    matchLabels: {{ toJson $template.metadata.labels }}
  template: {{ toJson $template }}
{{- end }}

{{- define "lab.account" }}{{ include "lab.admin" (dict "root" . "name" "stand-in") }}{{ end }}

{{- /* A Deployment that is a webhook for a group, and fails closed. It needs cert-manager. */}}
{{- define "lab.webhook" }}
{{- $namespace := .root.Release.Namespace }}
{{- $probe := dict "tcpSocket" (dict "port" 9443) "periodSeconds" 1 "failureThreshold" 120 }}
{{- $mount := dict "name" "certs" "mountPath" "/certs" }}
{{- $volume := dict "name" "certs" "secret" (dict "secretName" .name) }}
{{- $_ := set . "container" (dict "startupProbe" $probe "volumeMounts" (list $mount)) }}
{{- $_ := set . "pod" (dict "serviceAccountName" "stand-in" "volumes" (list $volume)) }}
{{- include "lab.workload" . }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ .name }}
spec:
  selector: {app.kubernetes.io/name: {{ .app }}}
  ports: [{port: 443, targetPort: 9443}]
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: {{ .name }}
spec:
  selfSigned: {}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: {{ .name }}
spec:
  secretName: {{ .name }}
  issuerRef: {name: {{ .name }}}
  dnsNames: [{{ .name }}.{{ $namespace }}.svc]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: {{ .name }}
  annotations:
    cert-manager.io/inject-ca-from: {{ $namespace }}/{{ .name }}
webhooks:
  - name: validate.{{ .group }}
    admissionReviewVersions: [v1]
    failurePolicy: Fail
    sideEffects: None
    clientConfig:
      service: {name: {{ .name }}, namespace: {{ $namespace }}}
    rules:
      - {apiGroups: [{{ .group }}], apiVersions: ["*"], resources: ["*"], operations: [CREATE, UPDATE]}
{{- end }}

{{- /* The CRDs that Chart.yaml lists under `definitions`, with the given annotations. */}}
{{- define "lab.crds" }}
{{- range $_, $file := .root.Files.Glob "definitions/*" }}
---
{{ mergeOverwrite (toString $file | fromJson) (dict "metadata" (dict "annotations" ($.annotations | default dict))) | toJson }}
{{- end }}
{{- end }}

{{- /* The scrapes that a part of SUNK has unless its values turn them off. They need other operators' CRDs. */}}
{{- define "lab.scrapes" }}
{{- range $key, $kind := dict "podMonitor" "monitoring.coreos.com/v1 PodMonitor" "vmPodScrape" "operator.victoriametrics.com/v1beta1 VMPodScrape" }}
{{- if (get $.values $key).enabled }}
---
apiVersion: {{ splitList " " $kind | first }}
kind: {{ splitList " " $kind | last }}
metadata:
  name: {{ $.name }}
spec:
  selector: {}
{{- end }}
{{- end }}
{{- end }}

{{- /* A pod spec on the host's network that runs a stand-in with the host's programs.
From container, command (a module and its arguments) and env, and optionally writable (the host's folders). */}}
{{- define "lab.hostPod" -}}
{{- $volumes := list }}
{{- $mounts := .container.volumeMounts | default list }}
{{- range $number, $path := concat (list "/usr" "/etc/alternatives" "/opt/lab") (.writable | default list) }}
{{- $name := printf "host%d" $number }}
{{- $volumes = append $volumes (dict "name" $name "hostPath" (dict "path" $path "type" "DirectoryOrCreate")) }}
{{- $mounts = append $mounts (dict "name" $name "mountPath" $path "readOnly" (lt $number 3)) }}
{{- end }}
{{- $env := list (dict "name" "NODE_NAME" "valueFrom" (dict "fieldRef" (dict "fieldPath" "spec.nodeName"))) }}
{{- range $name, $value := .env }}{{ $env = append $env (dict "name" $name "value" (toString $value)) }}{{ end }}
{{- $command := concat (list "/usr/bin/python3" "/opt/lab/code/standin/launch.py") .command }}
{{- $container := merge (dict "command" $command "env" $env "volumeMounts" $mounts "imagePullPolicy" "IfNotPresent") .container }}
{{- toJson (dict "hostNetwork" true "terminationGracePeriodSeconds" 1 "serviceAccountName" .account "containers" (list $container) "volumes" $volumes) }}
{{- end }}

{{- /* A service account that may do anything, from root and name. */}}
{{- define "lab.admin" }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ .name }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ include "lab.fullname" .root }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}
subjects:
  - {kind: ServiceAccount, name: {{ .name }}, namespace: {{ .root.Release.Namespace }}}
{{- end }}

{{- /* An ingress controller: its class, and on every node a web server behind the host's ports 80 and 443.
From root, name, class, controller, image and values. */}}
{{- define "lab.ingress" }}
{{- $container := fromYaml `
command: [sh, -c, "hostname > /tmp/index.html; exec httpd -f -p 80 -h /tmp"]
ports: [{name: http, containerPort: 80, hostPort: 80}, {name: https, containerPort: 443, hostPort: 443}]
` }}
{{- include "lab.workload" (merge (dict "kind" "DaemonSet" "app" .root.Chart.Name "container" $container "pod" (dict "terminationGracePeriodSeconds" 1)) .) }}
---
apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata:
  name: {{ .class }}
spec:
  controller: {{ .controller }}
{{- end }}
