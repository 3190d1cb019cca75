"""The names and configuration files that the operator derives from its resources."""

from __future__ import annotations

from support.runtime import Json

API = "/apis/slinky.slurm.net/v1beta1"
# Upstream's slurmctld also serves metrics on 6817. Debian's cannot, so a stand-in has that port and Slurm another.
METRICS_PORT, SLURMCTLD_PORT, SLURMD_PORT, SLURMDBD_PORT = 6817, 6816, 6818, 6819
AUTHENTICATION = {
    "SlurmUser": "slurm",
    "AuthType": "auth/slurm",
    "AuthInfo": "use_client_ids",
    "AuthAltTypes": "auth/jwt",
    "AuthAltParameters": "jwt_key=/etc/slurm/jwt.key",
}
SCRIPTS = {"prolog": "Prolog", "epilog": "Epilog"}


def cluster_name(controller: Json) -> str:
    meta = controller["metadata"]
    return str(controller["spec"].get("clusterName") or f"{meta['namespace']}_{meta['name']}")


def address(controller: Json) -> str:
    return f"{controller['metadata']['name']}-controller.{controller['metadata']['namespace']}"


def set_name(nodeset: Json) -> str:
    return str(nodeset["spec"]["template"]["spec"].get("hostname", "").strip("-") or nodeset["metadata"]["name"])


def _lines(settings: Json) -> list[str]:
    return [f"{key}={value}" for key, value in settings.items() if value]


def client_conf(controller: Json) -> list[str]:
    host = f"{controller['metadata']['name']}-controller-0({address(controller)})"
    return _lines({"ClusterName": cluster_name(controller), "SlurmctldHost": host, "SlurmctldPort": SLURMCTLD_PORT})


def slurm_conf(controller: Json, nodesets: list[Json], files: list[str]) -> str:
    spec, extra = controller["spec"], controller["spec"].get("extraConf", "").splitlines()
    own = [line.partition("=")[2] for line in extra if line.lower().startswith("slurmctldparameters=")]
    settings = AUTHENTICATION | {
        "CredType": "cred/slurm",
        "StateSaveLocation": f"/var/spool/slurmctld/{cluster_name(controller)}",
        "SlurmctldPidFile": "/tmp/slurmctld.pid",
        "SlurmdPort": SLURMD_PORT,
        "SlurmdSpoolDir": "/var/spool/slurmd",
        "MaxNodeCount": 1024,
        "SlurmctldParameters": ",".join(["enable_configless", *own]),
    }
    if accounting := spec.get("accountingRef"):
        settings["AccountingStorageType"] = "accounting_storage/slurmdbd"
        settings["AccountingStorageHost"] = f"{accounting['name']}-accounting"
    lines = client_conf(controller) + _lines(settings)
    lines += [f"{key}={file}" for prefix, key in SCRIPTS.items() for file in files if file.startswith(f"{prefix}-")]
    for nodeset in nodesets:
        name, partition = set_name(nodeset), nodeset["spec"].get("partition", {})
        lines.append(f"NodeSet={name} Feature={name}")
        if partition.get("enabled"):
            lines.append(f"PartitionName={name} Nodes={name} {partition.get('config', '')}")
    return "\n".join([*lines, *(line for line in extra if not line.lower().startswith("slurmctldparameters=")), ""])


def slurmdbd_conf(accounting: Json, password: str) -> str:
    storage = accounting["spec"]["storageConfig"]
    settings = AUTHENTICATION | {
        "DbdHost": f"{accounting['metadata']['name']}-accounting-0",
        "PidFile": "/tmp/slurmdbd.pid",
        "StorageType": "accounting_storage/mysql",
        "StorageHost": storage["host"],
        "StoragePort": storage.get("port"),
        "StorageUser": storage.get("username"),
        "StorageLoc": storage.get("database"),
        "StoragePass": password,
    }
    return "\n".join([*_lines(settings), accounting["spec"].get("extraConf", ""), ""])


def sshd_config(settings: Json) -> str:
    return f"UsePAM yes\nSubsystem sftp internal-sftp\n{settings.get('extraSshdConfig', '')}\n"


def node_conf(nodeset: Json) -> str:
    """What slurmd says about itself. As upstream, the keys are capitalised and the set's name is a feature."""
    settings = {"Features": [set_name(nodeset)]}
    for item in nodeset["spec"].get("extraConf", "").split():
        key, _, value = item.partition("=")
        settings.setdefault("Features" if key.title() == "Feature" else key.title(), []).append(value)
    return " ".join(f"{key}={','.join(values)}" for key, values in sorted(settings.items()))
