"""`gcloud compute`: machine types, quotas, instance groups and disks."""

from __future__ import annotations

from collections import Counter

from .command import Call, Refused, command
from .state import PROJECT, REGION, Json

NODE_RANGE = "198.18.3.0/24"
# CPUs, memory in GiB, the CPU quota that it draws on, and its own GPUs.
MACHINES: dict[str, tuple[int, int, str, Json]] = {
    "e2-medium": (2, 4, "CPUS", {}),
    "e2-standard-4": (4, 16, "CPUS", {}),
    "e2-standard-16": (16, 64, "CPUS", {}),
    "n1-standard-4": (4, 15, "CPUS", {}),
    "n2-standard-8": (8, 32, "N2_CPUS", {}),
    "n4-standard-4": (4, 16, "CPUS_PER_VM_FAMILY", {}),
    "g2-standard-4": (4, 16, "", {"nvidia-l4": 1}),
    "g2-standard-24": (24, 96, "", {"nvidia-l4": 2}),
    "a2-highgpu-1g": (12, 85, "", {"nvidia-tesla-a100": 1}),
    "a3-highgpu-8g": (208, 1872, "", {"nvidia-h100-80gb": 8}),
}
_GPU_QUOTAS = {
    "nvidia-l4": "NVIDIA_L4_GPUS",
    "nvidia-tesla-t4": "NVIDIA_T4_GPUS",
    "nvidia-tesla-a100": "NVIDIA_A100_GPUS",
}


def group_of(pool: Json) -> str:
    return str(pool["instanceGroupUrls"][0].rpartition("/")[2])


def draws(config: Json, nodes: int) -> Counter[str]:
    cpus, _, metric, _ = MACHINES[config["machineType"]]
    each = Counter({"IN_USE_ADDRESSES": 1, "SSD_TOTAL_GB": config["diskSizeGb"]})
    if metric:
        each.update({metric: cpus, "CPUS_ALL_REGIONS": cpus})
    for gpu in config.get("accelerators", []):
        count = int(gpu["acceleratorCount"])
        each.update({_GPU_QUOTAS.get(gpu["acceleratorType"], "GPUS_PER_GPU_FAMILY"): count, "GPUS_ALL_REGIONS": count})
    return Counter({metric: amount * nodes for metric, amount in each.items()})


def usage(state: Json) -> Counter[str]:
    used = Counter({"SSD_TOTAL_GB": sum(int(disk["sizeGb"]) for disk in state["disks"])})
    for pool in (pool for cluster in state["clusters"] for pool in cluster.get("nodePools", [])):
        used += draws(pool["config"], state["groups"][group_of(pool)]["running"])
    return used


def exceeded(state: Json, config: Json, nodes: int) -> list[str]:
    total = usage(state) + draws(config, nodes)
    return [metric for metric in draws(config, nodes) if total[metric] > state["limits"].get(metric, total[metric])]


def _quotas(state: Json, worldwide: bool) -> Json:
    used = usage(state)
    limits = [each for each in state["limits"].items() if each[0].endswith("_ALL_REGIONS") == worldwide]
    return {"quotas": [{"metric": name, "limit": float(limit), "usage": float(used[name])} for name, limit in limits]}


def _not_found(path: str) -> Refused:
    return Refused(f"Could not fetch resource:\n - The resource 'projects/{PROJECT}/{path}' was not found")


@command("compute regions describe", "compute.regions.get")
def region(call: Call) -> object:
    if call.names != [REGION]:
        raise Refused(
            f"Could not fetch resource:\n - Invalid value for field 'region': '{call.names[0]}'. Unknown region."
        )
    return {"name": REGION, **_quotas(call.state, worldwide=False)}


@command("compute project-info describe", "compute.projects.get")
def project(call: Call) -> object:
    return {"name": PROJECT, **_quotas(call.state, worldwide=True)}


@command("compute machine-types describe", "compute.machineTypes.get", "zone")
def machine(call: Call) -> object:
    zone, name = call.zone("zone"), call.names[0]
    if name not in MACHINES:
        raise _not_found(f"zones/{zone}/machineTypes/{name}")
    cpus, memory, _, gpus = MACHINES[name]
    own = [{"guestAcceleratorType": kind, "guestAcceleratorCount": count} for kind, count in gpus.items()]
    return {"name": name, "guestCpus": cpus, "memoryMb": memory * 1024, **({"accelerators": own} if own else {})}


@command("compute accelerator-types describe", "compute.acceleratorTypes.get", "zone")
def accelerator(call: Call) -> object:
    zone, name = call.zone("zone"), call.names[0]
    if name not in _GPU_QUOTAS:
        raise _not_found(f"zones/{zone}/acceleratorTypes/{name}")
    return {"name": name, "maximumCardsPerInstance": 4}


@command("compute instance-groups managed list", "compute.instanceGroupManagers.list", "zones")
def groups(call: Call) -> object:
    return [
        {
            "name": name,
            "targetSize": group["wanted"],
            "currentActions": {"none": group["running"], "creating": group["wanted"] - group["running"]},
        }
        for name, group in call.state["groups"].items()
    ]


@command("compute disks list", "compute.disks.list", "zones")
def disks(call: Call) -> object:
    return call.state["disks"]


@command("compute networks subnets describe", "compute.subnetworks.get", "region")
def subnet(call: Call) -> object:
    return {"name": call.names[0], "region": call.required("region"), "ipCidrRange": NODE_RANGE}
