"""What a symptom usually means, and what to do about it."""

from __future__ import annotations

import re

from .._kube._stuck import VERDICT

# The first match wins.
_TABLE = (
    (r"node\.coreweave\.cloud", "The pod asks for CoreWeave's own nodes. Remove that affinity from sunk_chart_values."),
    (
        r"Insufficient nvidia\.com/gpu",
        "The GPUs are not allocatable, or other pods hold them. See `kubectl describe node`.",
    ),
    (r"Insufficient (cpu|memory)", "No node has room. Lower the requests, use the minimal profile, or add a node."),
    (
        r"sunk\.coreweave\.com/lock|No agent available|TaintManagerEviction",
        "The lock taint keeps a pod away. Add its workload to sunk_patch_workloads.",
    ),
    (
        r"ErrImagePull|ImagePullBackOff|ErrImageNeverPull",
        "The node cannot pull the image. Check its name, and the registry or its mirror (rke2_registries).",
    ),
    (r"violates PodSecurity", "The namespace's pod-security.kubernetes.io/enforce label is too strict for this pod."),
    (
        r"no matches for kind \"(Issuer|Certificate)\"|failed calling webhook",
        "A webhook does not answer. Check the pods of cert-manager, MOCO and the operator.",
    ),
    (
        r"no matches for kind \"(PodMonitor|ServiceMonitor|VMPodScrape)\"",
        "The cluster lacks that CRD. Turn the monitor off in sunk_chart_values.",
    ),
    (r"externalTrafficPolicy", "A ClusterIP Service takes no traffic policy. Remove it from sunk_chart_values."),
    (
        r"unbound immediate PersistentVolumeClaims|ProvisioningFailed|VolumeBinding|persistentvolumeclaim .* not found",
        "A volume is not provided. Check sunk_storage_class and the pods of its provisioner.",
    ),
    (r"mount\.<type> helper|bad option", "The node has no NFS client. Install nfs-common or nfs-utils on it."),
    (
        r"mount\.nfs|mount failed|Failed to resolve server",
        "The node cannot mount /home. The kubelet must reach the server's port 2049, by the host's own resolver.",
    ),
    (r"rpc\.nfsd|/proc/fs/nfsd|slurm-nfs\S* .*CrashLoop", "The NFS server needs the module nfsd loaded on its node."),
    (r"seccomp profile|seccomp/profiles", "The profile enroot is missing. Check the DaemonSet slurm-seccomp."),
    (r"[Aa]pp[Aa]rmor", "The node lacks that AppArmor profile. Load it, or leave the profile unconfined."),
    (
        r"cgroup mountpoint does not align",
        "slurmd must be privileged. Remove what overrides that in sunk_chart_values.",
    ),
    (
        r"(syncer|scheduler)\S* .*CreateContainerConfigError",
        "The secret job has not finished. Check the pods of the controller and the database.",
    ),
    (r"[Ss]tate.*[Pp]ermission denied|[Pp]ermissions on state", "Give uid and gid 401 the controller's state volume."),
    (
        r"socket boundaries",
        "A GPU is local to a part of a socket. SlurmdParameters needs numa_node_as_socket, or l3cache_as_socket.",
    ),
    (r"Low RealMemory", "The node has less memory than Slurm has on record. playbooks/sunk.yml registers it anew."),
    (
        r"unrecognized key|Parse error in file|Unable to process configuration",
        "Slurm refuses slurm.conf. Correct sunk_slurm_conf, or that key in sunk_chart_values.",
    ),
    (r"cgroup/v2|cgroup v2", "The host has no cgroup v2. Boot it with systemd.unified_cgroup_hierarchy=1."),
    (r"PostStartHook", "A script of sunk_startup_scripts failed. Correct it."),
    (
        r"cannot find name for user",
        "The compute pod cannot read the directory. For ldaps://, give sunk_ldap a ca_file: the image trusts no CA.",
    ),
    (
        r"gres/gpu count|INVALID_REG|\binval\b|Invalid generic resource",
        "Slurm found other GPUs than the group declares. Compare `nvidia-smi -L` in the pod with the group's Gres.",
    ),
    (
        r"libnvidia-ml|can't stat gres\.conf file|nvidia-smi.*(not found|No such file)",
        "The pod lacks the NVIDIA driver's files. Check the container toolkit, and for SUNK the default runtime.",
    ),
    (
        r"node configuration is not available|Memory specification can not",
        "The job needs more memory than a node offers. Check the group's memory and sunk_reserved_memory.",
    ),
    (r"Source map empty", "The directory search found nobody. Check the base in sunk_ldap."),
    (
        r"Invalid (user id|account)|is not in the directory|user \S+ does not exist",
        "Slurm does not know the user. Check the directory: the pod slurm-directory, or sunk_ldap.",
    ),
    (
        r"[Mm]unge|Invalid (authentication )?credential|Protocol authentication error",
        "Pods hold different keys. Delete those that are older than Slurm's key Secret.",
    ),
    (r"[Pp]rolog", "The prolog timed out, as it does when a pod without the lock toleration will not leave the node."),
    (r"mysql|Access denied for user|persistent connection", "Accounting is down. Check the database and its password."),
    (r"Unable to contact slurm controller", "The controller is down or unreachable. Check its pod, and cluster DNS."),
    (r"not registered|Not responding", "slurmd does not reach the controller. Check its log, and cluster DNS."),
    (
        r"didn't match Pod's node affinity|untolerated taint",
        "No node suits the pod. Check selectors, labels and taints.",
    ),
    (r"serves no metric", "Check the log of that pod. On SUNK, nodes also drain after jobs while the syncer is down."),
)


def advice(symptom: str) -> str:
    return next((text for pattern, text in _TABLE if re.search(pattern, symptom)), "")


def explained(symptom: str) -> str:
    return symptom if VERDICT in symptom else f"{symptom.rstrip('. ')}. {advice(symptom)}".strip()
