"""`profile`, pod security admission and the audit log."""

from __future__ import annotations

import grp
import pwd
from pathlib import Path

import yaml

from support.runtime import Fatal, Json, write

from .config import Config

KERNEL_DEFAULTS = {
    "vm/overcommit_memory": "1",
    "vm/panic_on_oom": "0",
    "kernel/panic": "10",
    "kernel/panic_on_oops": "1",
}
ADMISSION_FILE = Path("/etc/rancher/rke2/rke2-pss.yaml")
AUDIT_FILE = "/etc/rancher/rke2/audit-policy.yaml"
EXEMPT = ["kube-system", "compliance-operator-system", "tigera-operator"]


def check_profile(config: Config) -> None:
    profile = config.text("profile")
    if profile not in ("", "cis", "etcd"):
        raise Fatal(f"invalid value provided for --profile flag: {profile}")
    if profile == "cis":
        for name, wanted in KERNEL_DEFAULTS.items():
            if (found := Path("/proc/sys", name).read_text().strip()) != wanted:
                raise Fatal(f"invalid kernel parameter value {name.replace('/', '.')}={found} - expected {wanted}")
        if config.text("protect-kernel-defaults") and not config.enabled("protect-kernel-defaults"):
            raise Fatal("--protect-kernel-defaults must be true when using --profile=cis")
    if profile and config.role == "server":
        for kind, look_up in (("user", pwd.getpwnam), ("group", grp.getgrnam)):
            try:
                look_up("etcd")
            except KeyError:
                raise Fatal(f"missing required: {kind}: unknown {kind} etcd") from None


def _default_admission(*, restricted: bool) -> str:
    levels = dict.fromkeys(("enforce", "audit", "warn"), "restricted") if restricted else {"enforce": "privileged"}
    settings = {
        "apiVersion": "pod-security.admission.config.k8s.io/v1",
        "kind": "PodSecurityConfiguration",
        "defaults": levels,
        "exemptions": {"namespaces": EXEMPT if restricted else []},
    }
    kind = {"apiVersion": "apiserver.config.k8s.io/v1", "kind": "AdmissionConfiguration"}
    write(ADMISSION_FILE, yaml.safe_dump(kind | {"plugins": [{"name": "PodSecurity", "configuration": settings}]}))
    return str(ADMISSION_FILE)


def apiserver_arguments(config: Config) -> Json:
    """As upstream, an audit policy that is missing becomes one that logs nothing."""
    cis = config.text("profile") == "cis"
    admission = config.text("pod-security-admission-config-file") or _default_admission(restricted=cis)
    arguments: Json = {"admission-control-config-file": admission}
    if policy := config.text("audit-policy-file", AUDIT_FILE if cis else ""):
        if not Path(policy).exists():
            silent = {"apiVersion": "audit.k8s.io/v1", "kind": "Policy", "rules": [{"level": "None"}]}
            write(Path(policy), yaml.safe_dump(silent))
        arguments |= {"audit-policy-file": policy, "audit-log-path": config.server / "logs/audit.log"}
    return arguments
