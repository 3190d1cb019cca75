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
