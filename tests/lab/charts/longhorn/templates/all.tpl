{{- /* As upstream, the chart holds no StorageClass: the manager makes the classes once it runs. No volume is provided.
Its readiness stands for that of upstream's driver deployer, which waits for the manager's API. */}}
{{- $static := dict "apiVersion" "storage.k8s.io/v1" "kind" "StorageClass" "provisioner" "driver.longhorn.io" "allowVolumeExpansion" true }}
{{- $default := dict "storageclass.kubernetes.io/is-default-class" (toString .Values.persistence.defaultClass) }}
{{- $parameters := dict "numberOfReplicas" (toString .Values.persistence.defaultClassReplicaCount) }}
{{- $own := merge (dict "metadata" (dict "name" "longhorn" "annotations" $default) "parameters" $parameters) $static }}
{{- $_ := set $static "metadata" (dict "name" "longhorn-static") }}
{{- $script := `cd /var/run/secrets/kubernetes.io/serviceaccount
sleep 5
for class in "$STATIC" "$OWN"; do
  until curl -sS --cacert ca.crt --oauth2-bearer "$(cat token)" --json "$class" \
    https://localhost:6443/apis/storage.k8s.io/v1/storageclasses | grep -E 'creationTimestamp|AlreadyExists'; do sleep 1; done
done
touch /tmp/ready
exec sleep inf` }}
{{- $probe := dict "exec" (dict "command" (list "test" "-e" "/tmp/ready")) "periodSeconds" 2 }}
{{- $container := dict "name" "longhorn-manager" "image" "busybox:lab" "readinessProbe" $probe }}
{{- $env := dict "STATIC" (toJson $static) "OWN" (toJson $own) }}
{{- $pod := include "lab.hostPod" (dict "container" $container "command" (list) "env" $env "account" "stand-in") | fromJson }}
{{- $container = set (first $pod.containers) "command" (list "sh" "-c" $script) }}
{{- include "lab.account" . }}
{{- include "lab.workload" (dict "root" . "kind" "DaemonSet" "name" "longhorn-manager" "app" "longhorn" "image" $container.image "values" .Values.global "container" $container "pod" (omit $pod "containers")) }}
