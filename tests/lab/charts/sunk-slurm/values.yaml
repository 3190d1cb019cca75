---
# The documented defaults that the stand-in acts on. Most do not work outside CoreWeave.
clusterName: slurm
global:
  nodeSelector:
    affinity:
      nodeAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          nodeSelectorTerms:
            - matchExpressions: [{key: node.coreweave.cloud/class, operator: In, values: [cpu]}]
  volumes: []
  volumeMounts: []
controller:
  image: &private {repository: coreweave.invalid/slurm, tag: private}
  stateVolume: {size: 32Gi}
accounting: {image: *private}
rest: {image: *private}
login:
  image: *private
  replicas: 1
  service: {type: LoadBalancer, externalTrafficPolicy: Local}
  sshKeyVolume: {size: 1Gi, accessModes: [ReadWriteMany]}
  loginController: &scraped
    podMonitor: {enabled: true}
    vmPodScrape: {enabled: true}
  directoryCache: *scraped
compute:
  reservedMemory: 4Gi
  securityContext: {}
  pyxis: {enabled: true}
  nodes: {}
  partitions:
    all: Nodes=ALL Default=YES
moco:
  mysqlCluster:
    resources:
      requests: {cpu: 16, memory: 64Gi}
    persistence: {size: 512Gi}
scheduler: {enabled: false}
syncer: {}
secretJob: {}
nsscache: {enabled: false, cronJobSchedule: "* * * * *"}
slurmConfig:
  AccountingStorageEnforce: qos,limits
  AccountingStorageTRES: gres/gpu
  DefMemPerCPU: 4096
  GresTypes: gpu
  ProctrackType: proctrack/cgroup
  cgroupConfig: {CgroupPlugin: cgroup/v2}
