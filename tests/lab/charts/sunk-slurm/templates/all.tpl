{{- $name := .Release.Name }}
{{- include "lab.account" . }}

{{- $groups := dict }}
{{- range $key, $group := .Values.compute.nodes }}
{{- if $group.enabled }}
{{- $layered := dict }}
{{- range $group.definitions }}{{ $layered = mergeOverwrite $layered (deepCopy (required (printf "no definition %s" .) (get $.Values.compute.nodes .))) }}{{ end }}
{{- $_ := set $groups $key (mergeOverwrite $layered (deepCopy $group)) }}
{{- end }}
{{- end }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $name }}-slurm-conf
data:
  gres.conf: |
    AutoDetect=nvml
  slurm.conf: |
    ClusterName={{ .Values.clusterName }}
    SlurmctldHost={{ $name }}-controller-0({{ $name }}-controller)
    SlurmUser=slurm
    StateSaveLocation=/mnt/own
    MaxNodeCount=1024
    ReturnToService=2
    AccountingStorageType=accounting_storage/slurmdbd
    AccountingStorageHost={{ $name }}-accounting
    Prolog=/etc/slurm/lock
    Epilog=/etc/slurm/unlock
    {{- range $key, $value := omit .Values.slurmConfig "cgroupConfig" }}
    {{- if $value }}
    {{ include "sunk.settings" (dict $key $value) | trim }}
    {{- end }}
    {{- end }}
    {{- range $key, $group := $groups }}
    NodeSet={{ $key }} Feature={{ $key }}
    PartitionName={{ $key }} Nodes={{ $key }}{{ include "sunk.settings" $group.partitionConfig }}
    {{- end }}
    {{- range $key, $line := .Values.compute.partitions }}
    PartitionName={{ $key }} {{ $line }}
    {{- end }}
  cgroup.conf: {{ include "sunk.settings" .Values.slurmConfig.cgroupConfig | trim | replace " " "\n" | toJson }}

{{- range $key, $group := $groups }}
{{- $memory := include "sunk.mebibytes" $group.resources.limits.memory }}
{{- $conf := printf "Feature=%s RealMemory=%s" $key $memory }}
{{- with $group.gresGpu }}{{ $conf = printf "%s Gres=gpu:%s" $conf . }}{{ end }}
{{- if le (int $memory) (include "sunk.mebibytes" $.Values.compute.reservedMemory | int) }}{{ fail "DefMemPerCPU would be negative" }}{{ end }}
{{- $env := concat ($group.env | default list) (list (dict "name" "NODE_CONF" "value" $conf) (dict "name" "SYNCER" "value" (printf "%s-syncer" $name))) }}
{{- $container := dict "env" $env "securityContext" $.Values.compute.securityContext }}
{{- /* A NodeSet reads only the required node affinity. */}}
{{- $part := include "sunk.part" (dict "root" $ "role" "slurmd" "values" (omit $group "nodeSelector") "users" true "port" 6818 "container" $container) | fromJson }}
{{- $template := include "lab.pod" (merge $part (dict "root" $ "app" "compute")) | fromJson }}
{{- $_ := merge $template.metadata.labels (dict "sunk.coreweave.com/role" "compute") }}
{{- with $group.gresGpu }}{{ $_ := set $template.metadata.labels "sunk.coreweave.com/gres-gpu" (splitList ":" . | first) }}{{ end }}
{{- if $.Values.compute.pyxis.enabled }}{{ $_ := set $template.spec.securityContext "seccompProfile" (dict "type" "Localhost" "localhostProfile" "profiles/enroot") }}{{ end }}
---
apiVersion: sunk.coreweave.com/v1alpha1
kind: NodeSet
metadata:
  name: {{ $name }}-{{ $key }}
spec: {{ dict "replicas" $group.replicas "template" $template | toJson }}
{{- end }}

{{- /* Helm owns these three, so it deletes the data with the release. */}}
{{- range $claim, $values := dict "slurmctld-state" .Values.controller.stateVolume "ssh-keys" .Values.login.sshKeyVolume }}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: {{ $name }}-{{ $claim }}
spec: {{ include "sunk.claim" $values }}
{{- end }}
{{- with .Values.moco.mysqlCluster }}
---
apiVersion: moco.cybozu.com/v1beta2
kind: MySQLCluster
metadata:
  name: {{ $name }}-mysql
spec:
  # No value gives it tolerations.
  podTemplate:
    spec:
      affinity: {{ .affinity | default $.Values.global.nodeSelector.affinity | default dict | toJson }}
      containers:
        - {name: mysqld, image: "ghcr.io/cybozu-go/moco/mysql:8.4.8", resources: {{ toJson .resources }}}
  volumeClaimTemplates:
    - metadata: {name: mysql-data}
      spec: {{ include "sunk.claim" .persistence }}
{{- end }}

{{- $database := printf "moco-%s-mysql" $name }}
{{- $password := dict "name" "PASSWORD" "valueFrom" (dict "secretKeyRef" (dict "name" $database "key" "WRITABLE_PASSWORD")) }}
{{- $storage := dict "env" (list $password (dict "name" "DATABASE" "value" (printf "%s-primary" $database))) }}
{{- $token := dict "envFrom" (list (dict "secretRef" (dict "name" (printf "%s-jwt" $name)))) }}
{{- $metrics := merge (dict "ports" (list (dict "name" "metrics" "containerPort" 8080))) $token }}
{{- include "sunk.workload" (dict "root" . "kind" "StatefulSet" "name" "controller" "app" "controller" "role" "slurmctld" "values" .Values.controller "port" 6817 "claim" (printf "%s-slurmctld-state" $name)) }}
{{- include "sunk.workload" (dict "root" . "name" "accounting" "app" "accounting" "role" "slurmdbd" "values" .Values.accounting "port" 6819 "container" $storage) }}
{{- include "sunk.workload" (dict "root" . "name" "rest" "app" "rest" "role" "idle" "values" .Values.rest) }}
{{- include "sunk.workload" (dict "root" . "kind" "StatefulSet" "name" "login" "app" "login" "role" "sshd" "values" .Values.login "port" 22 "users" true "claim" (printf "%s-ssh-keys" $name)) }}
{{- include "sunk.workload" (dict "root" . "name" "syncer" "app" "sunk-syncer" "role" "syncer" "values" .Values.syncer "port" 8080 "container" $metrics) }}
{{- if .Values.scheduler.enabled }}
{{- include "sunk.workload" (dict "root" . "name" "scheduler" "app" "sunk-scheduler" "role" "idle" "values" .Values.scheduler "container" $token) }}
{{- end }}
{{- range list "loginController" "directoryCache" }}
{{- include "lab.scrapes" (dict "name" (lower .) "values" (get $.Values.login .)) }}
{{- end }}

{{- $once := dict "restartPolicy" "OnFailure" "serviceAccountName" "stand-in" }}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ $name }}-secret-job
spec:
  template: {{ include "lab.pod" (dict "root" . "app" "secret-job" "image" "coreweave.invalid/sunk:lab" "values" .Values.secretJob "pod" $once "container" (dict "args" (list "secrets" $name))) }}

{{- with .Values.nsscache }}
{{- if .enabled }}
{{- $password := dict "name" "PASSWORD" "valueFrom" (dict "secretKeyRef" (dict "name" .existingSecret "key" "nsscache-ldap-password")) }}
{{- $container := dict "args" (list "nsscache" $name (toJson .nsscacheConfig)) "env" (list $password) }}
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: {{ $name }}-nsscache
spec:
  schedule: {{ quote .cronJobSchedule }}
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      template: {{ include "lab.pod" (dict "root" $ "app" "nsscache" "image" "coreweave.invalid/sunk:lab" "values" . "pod" $once "container" $container) }}
{{- end }}
{{- end }}
