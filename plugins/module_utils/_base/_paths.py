"""Where RKE2 and this collection keep things on a host."""

from __future__ import annotations

DEFAULT_DATA_DIR = "/var/lib/rancher/rke2"
PREFIX = "/usr/local"
OTHER_PREFIX = "/opt/rke2"
RPM_BINARY = "/usr/bin/rke2"
BINARIES = (f"{PREFIX}/bin/rke2", f"{OTHER_PREFIX}/bin/rke2", RPM_BINARY)
SERVICE_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
DOWNLOAD_DIR = "/var/cache/kubemesh"
IMAGES = "agent/images"  # in the data folder
IMAGE_PREFIX = "kubemesh-"

CONFIG_DIR = "/etc/rancher/rke2"
CONFIG = f"{CONFIG_DIR}/config.yaml"
DROP_IN_DIR = f"{CONFIG_DIR}/config.yaml.d"
CREDENTIALS = f"{DROP_IN_DIR}/50-kubemesh-credentials.yaml"
SECRETS = f"{DROP_IN_DIR}/50-kubemesh-secrets.yaml"
REGISTRIES = f"{CONFIG_DIR}/registries.yaml"
REGISTRY_TLS_DIR = f"{CONFIG_DIR}/kubemesh-registry-tls"
ENVIRONMENT = f"{CONFIG_DIR}/kubemesh.env"
# By the RKE2 key that names each.
POLICIES = {
    "audit-policy-file": f"{CONFIG_DIR}/kubemesh-audit-policy.yaml",
    "pod-security-admission-config-file": f"{CONFIG_DIR}/kubemesh-admission.yaml",
}
HOST_FILES = f"{CONFIG_DIR}/kubemesh-host-files"
KUBECONFIG = f"{CONFIG_DIR}/rke2.yaml"
L2_STAGED = f"{CONFIG_DIR}/cilium-l2.yaml"
NODE_PASSWORD = "/etc/rancher/node/password"

MODULES_LOAD = "/etc/modules-load.d/kubemesh.conf"
SYSCTL_FILE = "/etc/sysctl.d/90-kubemesh.conf"
NETWORK_MANAGER = "/etc/NetworkManager/conf.d/90-kubemesh.conf"
FAPOLICYD = "/etc/fapolicyd/rules.d/80-kubemesh.rules"
UNIT_DROP_IN = "/etc/systemd/system/{service}.service.d/kubemesh.conf"
# By package manager. rke2-uninstall.sh removes files of this name.
REPOSITORIES = {
    "zypper": "/etc/zypp/repos.d/rancher-rke2-kubemesh.repo",
    "dnf": "/etc/yum.repos.d/rancher-rke2-kubemesh.repo",
}

STATE_DIR = "/var/lib/kubemesh"
RUNNING_RECORD = f"{STATE_DIR}/running.json"
RESTORING = f"{STATE_DIR}/restoring"
PATCHING = f"{STATE_DIR}/patching"
REBOOT_ASKED = "/run/kubemesh/reboot"
LOCK = "/run/kubemesh.lock"
ADOPTED_DIR = f"{STATE_DIR}/adopted"

# The first line of every file that we own. The prefix decides ownership, whatever the format number.
MARKER = "# Managed by kubemesh.cluster"
HEADER = f"{MARKER} (format 1). Edits are overwritten: change the inventory instead.\n"

# The label on every API object that we own.
OWNER_LABEL = {"app.kubernetes.io/managed-by": "kubemesh"}
OWNER_SELECTOR = "app.kubernetes.io/managed-by=kubemesh"
NFSD_AT_BOOT = "/etc/modules-load.d/kubemesh-nfsd.conf"
