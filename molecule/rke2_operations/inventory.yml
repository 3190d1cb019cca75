---
all:
  vars:
    rke2_timeout: 90
    rke2_server_config:
      etcd-s3: true
      etcd-s3-endpoint: 198.18.0.2:9000
      etcd-s3-insecure: true
      etcd-s3-bucket: snapshots
      etcd-s3-folder: lab
      etcd-s3-access-key: lab-access-key
      etcd-s3-secret-key: MARKER-s3
      etcd-snapshot-compress: true
      etcd-snapshot-dir: /srv/etcd/snapshots
    # RKE2 rewrites this file at each start. Every operation has to know it still.
    rke2_manifests:
      - name: spare
        content: |
          apiVersion: helm.cattle.io/v1
          kind: HelmChart
          metadata: {name: spare, namespace: kube-system}
          spec: {chart: nvidia-device-plugin, repo: "http://198.18.0.2:8080"}
