"""Where RKE2 and this collection keep things on a host."""

from __future__ import annotations

DEFAULT_DATA_DIR = "/var/lib/rancher/rke2"
PREFIX = "/usr/local"
BINARIES = (f"{PREFIX}/bin/rke2", "/opt/rke2/bin/rke2", "/usr/bin/rke2")

CONFIG_DIR = "/etc/rancher/rke2"
CONFIG = f"{CONFIG_DIR}/config.yaml"
DROP_IN_DIR = f"{CONFIG_DIR}/config.yaml.d"
CREDENTIALS = f"{DROP_IN_DIR}/50-kubemesh-credentials.yaml"
SECRETS = f"{DROP_IN_DIR}/50-kubemesh-secrets.yaml"
REGISTRIES = f"{CONFIG_DIR}/registries.yaml"
REGISTRY_TLS_DIR = f"{CONFIG_DIR}/kubemesh-registry-tls"
KUBECONFIG = f"{CONFIG_DIR}/rke2.yaml"
L2_STAGED = f"{CONFIG_DIR}/cilium-l2.yaml"
NODE_PASSWORD = "/etc/rancher/node/password"

MODULES_LOAD = "/etc/modules-load.d/kubemesh.conf"
SYSCTL_FILE = "/etc/sysctl.d/90-kubemesh.conf"

STATE_DIR = "/var/lib/kubemesh"
RUNNING_RECORD = f"{STATE_DIR}/running.json"
RESTORING = f"{STATE_DIR}/restoring"
ADOPTED_DIR = f"{STATE_DIR}/adopted"

# The first line of every file that we own. The prefix decides ownership, whatever the format number.
MARKER = "# Managed by kubemesh.cluster"
HEADER = f"{MARKER} (format 1). Edits are overwritten: change the inventory instead.\n"

# The label on every API object that we own.
OWNER_LABEL = {"app.kubernetes.io/managed-by": "kubemesh"}
OWNER_SELECTOR = "app.kubernetes.io/managed-by=kubemesh"
