{{- $name := include "lab.fullname" . }}
{{- $member := dict "controllerRef" (dict "name" $name) }}

{{- $keys := dict }}
{{- range $kind := list "slurm" "jwt" }}
{{- $given := get $.Values (printf "%sKey" $kind) }}
{{- $key := merge dict $given.secretRef (dict "name" (printf "%s-auth-%s" $name $kind) "key" (printf "%s.key" $kind)) }}
{{- $_ := set $keys (printf "%sKeyRef" $kind) $key }}
{{- if $given.create }}
---
apiVersion: v1
kind: Secret
metadata:
  name: {{ $key.name }}
  annotations: {{ $given.annotations | default dict | toJson }}
immutable: true
data:
  {{ $key.key }}: {{ lookup "v1" "Secret" $.Release.Namespace $key.name | dig "data" $key.key (randAscii 1024 | b64enc) }}
{{- end }}
{{- end }}

{{- $sssd := merge dict .Values.sssd.secretRef (dict "name" (printf "%s-sssd-conf" $name) "key" "sssd.conf") }}
{{- if not .Values.sssd.secretRef.name }}
---
apiVersion: v1
kind: Secret
metadata:
  name: {{ $sssd.name }}
stringData: {{ dict $sssd.key .Values.sssd.conf | toJson }}
{{- end }}

{{- $known := list "ALL" }}
{{- range $key, $given := .Values.nodesets }}
{{- with mergeOverwrite (deepCopy $.Values.nodesetDefaults) (deepCopy ($given | default dict)) }}
{{- if .enabled }}
{{- $known = append $known $key }}
{{- $_ := set . "podSpec" (set (.podSpec | default dict) "hostname" (printf "%s-" $key)) }}
{{- $spec := merge (pick . "scalingMode" "replicas" "ordinalPadding" "oversubscribeNode" "updateStrategy" "workloadDisruptionProtection") $member }}
{{- $_ := set $spec "extraConf" (include "slurm.settings" (dict "text" .extraConf "map" .extraConfMap "separator" " ")) }}
{{- $_ := set $spec "partition" (dict "enabled" .partition.enabled) }}
{{- with include "slurm.settings" (dict "text" .partition.config "map" .partition.configMap "separator" " ") }}{{ $_ := set $spec.partition "config" . }}{{ end }}
{{- if .ssh.enabled }}{{ $_ := set $spec "ssh" (set .ssh "sssdConfRef" $sssd) }}{{ end }}
{{- include "slurm.resource" (dict "root" $ "kind" "NodeSet" "name" (printf "%s-worker-%s" $name $key) "values" . "container" "slurmd" "spec" $spec) }}
{{- end }}
{{- end }}
{{- end }}

{{- range $key, $given := .Values.loginsets }}
{{- with mergeOverwrite (deepCopy $.Values.loginsetDefaults) (deepCopy ($given | default dict)) }}
{{- if .enabled }}
{{- $spec := merge (pick . "replicas" "strategy" "extraSshdConfig" "rootSshAuthorizedKeys") $member (dict "sssdConfRef" $sssd) }}
{{- include "slurm.resource" (dict "root" $ "kind" "LoginSet" "name" (printf "%s-login-%s" $name $key) "values" . "container" "login" "spec" $spec) }}
{{- end }}
{{- end }}
{{- end }}

{{- $controller := merge (pick .Values.controller "persistence" "metrics") $keys }}
{{- with .Values.clusterName }}{{ $_ := set $controller "clusterName" . }}{{ end }}
{{- $lines := list (include "slurm.settings" (dict "text" .Values.controller.extraConf "map" .Values.controller.extraConfMap "separator" "\n")) }}
{{- range $key, $partition := .Values.partitions }}
{{- if not $partition.nodesets }}{{ fail (printf "partition `%s` must contain at least one NodeSet (or ALL)." $key) }}{{ end }}
{{- if $partition.enabled }}
{{- range $partition.nodesets }}
{{- if not (has . $known) }}{{ fail (printf "partition `%s` is referencing nodeset `%s` that does not exist or is disabled." $key .) }}{{ end }}
{{- end }}
{{- $settings := include "slurm.settings" (dict "text" $partition.config "map" $partition.configMap "separator" " ") }}
{{- $lines = append $lines (printf "PartitionName=%s Nodes=%s %s" $key ($partition.nodesets | sortAlpha | join ",") $settings) }}
{{- end }}
{{- end }}
{{- $_ := set $controller "extraConf" (join "\n" $lines) }}

{{- range list (list "configFile" "config-extra" "") (list "prologScript" "prolog-scripts" "prolog-") (list "epilogScript" "epilog-scripts" "epilog-") }}
{{- $kind := first . }}{{ $map := printf "%s-%s" $name (index . 1) }}{{ $prefix := last . }}
{{- with get $.Values (printf "%ss" $kind) }}
{{- $_ := set $controller (printf "%sRefs" $kind) (list (dict "name" $map)) }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $map }}
data:
  {{- range $file, $content := . }}
  {{ $prefix }}{{ $file }}: {{ printf "%s\n" (trimSuffix "\n" $content) | toJson }}
  {{- end }}
{{- end }}
{{- end }}

{{- with .Values.accounting }}
{{- if .enabled }}
{{- $_ := set $controller "accountingRef" (dict "name" $name) }}
{{- $extra := include "slurm.settings" (dict "text" .extraConf "map" .extraConfMap "separator" "\n") }}
{{- include "slurm.resource" (dict "root" $ "kind" "Accounting" "name" $name "values" . "container" "slurmdbd" "spec" (merge (dict "storageConfig" .storageConfig "extraConf" $extra) $keys)) }}
{{- end }}
{{- end }}
{{- include "slurm.resource" (dict "root" . "kind" "Controller" "name" $name "values" .Values.controller "container" "slurmctld" "spec" $controller) }}
{{- include "slurm.resource" (dict "root" . "kind" "RestApi" "name" $name "values" .Values.restapi "container" "slurmrestd" "spec" (merge (pick .Values.restapi "replicas") $member)) }}
{{- range .Values.extraObjects }}
---
{{ tpl (toYaml .) $ }}
{{- end }}
