---
# Those of upstream's defaults that the stand-in operator acts on.
slurmKey: {create: true, secretRef: {}}
jwtKey: {create: true, secretRef: {}}
controller:
  slurmctld:
    image: {repository: ghcr.io/slinkyproject/slurmctld, tag: &tag 26.05-ubuntu26.04}
  persistence:
    enabled: true
    accessModes: [ReadWriteOnce]
    resources:
      requests: {storage: 4Gi}
  metrics: {enabled: false}
restapi:
  replicas: 1
  slurmrestd:
    image: {repository: ghcr.io/slinkyproject/slurmrestd, tag: *tag}
accounting:
  enabled: false
  slurmdbd:
    image: {repository: ghcr.io/slinkyproject/slurmdbd, tag: *tag}
  storageConfig:
    host: mariadb
    port: 3306
    database: slurm_acct_db
    username: slurm
    passwordKeyRef: {name: mariadb-password, key: password}
sssd:
  secretRef: {}
  conf: |
    [sssd]
    services = nss,pam
    domains = DEFAULT
    [domain/DEFAULT]
    id_provider = proxy
    proxy_lib_name = files
loginsetDefaults:
  enabled: true
  replicas: 1
  login:
    image: {repository: ghcr.io/slinkyproject/login, tag: *tag}
  service:
    spec: {type: LoadBalancer}
loginsets: {}
nodesetDefaults:
  enabled: true
  scalingMode: StatefulSet
  replicas: 1
  workloadDisruptionProtection: true
  slurmd:
    image: {repository: ghcr.io/slinkyproject/slurmd, tag: *tag}
  partition: {enabled: false}
  ssh: {enabled: false}
nodesets: {}
partitions:
  all:
    enabled: false
    nodesets: [ALL]
    configMap: {Default: "YES", MaxTime: UNLIMITED}
