---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: mesh, namespace: "{{ .Release.Namespace }}"}
spec:
  selector:
    matchLabels: {app: mesh}
  template:
    metadata:
      labels: {app: mesh}
    spec:
      containers: [{name: mesh, image: "busybox:lab"}]
---
apiVersion: v1
kind: Secret
metadata: {name: mesh-key, namespace: "{{ .Release.Namespace }}"}
stringData: {key: "{{ randAlphaNum 32 }}"}
---
apiVersion: cni.example.com/v1
kind: Mesh
metadata: {name: default}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: uninstall
  namespace: "{{ .Release.Namespace }}"
  annotations: {helm.sh/hook: pre-delete}
spec:
  template:
    spec:
      restartPolicy: Never
      containers: [{name: uninstall, image: "busybox:lab"}]
