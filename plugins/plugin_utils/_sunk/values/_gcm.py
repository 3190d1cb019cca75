"""What GCM's health checks need to find NVIDIA's driver. Their chart takes neither a runtime class nor a volume."""

from __future__ import annotations

from ....module_utils._base._data import Object
from ._design import Design

_PLUGINS = "/usr/libexec/datacenter-gpu-manager-4/plugins"
# The chart's own arguments are passed on. The cloud's node-problem-detector already has the default port.
_START = f"""\
export PATH="$PATH:$DRIVER/bin" LD_LIBRARY_PATH="$DRIVER/lib64"
nv-hostengine
[ -e {_PLUGINS}/cuda13 ] || ln -s cudaless {_PLUGINS}/cuda13
nvidia-smi --persistence-mode=1
exec /usr/local/bin/node-problem-detector "$@" --port=0
"""


def driver_patch(design: Design) -> Object:
    """For the spec of its pods; empty where the node's default runtime brings the driver."""
    platform = design.settings["platform"]
    if platform["host_driver_dir"]:
        container = {
            "name": "node-problem-detector",
            "command": ["/bin/sh", "-c", _START, "gcm"],
            "env": [{"name": "DRIVER", "value": platform["driver_dir"]}],
            "volumeMounts": [{"name": "driver", "mountPath": platform["driver_dir"], "readOnly": True}],
        }
        volume = {"name": "driver", "hostPath": {"path": platform["host_driver_dir"], "type": "Directory"}}
        return {"containers": [container], "volumes": [volume]}
    slinky = design.settings["sunk_backend"] == "slinky"
    return {"runtimeClassName": design.runtime_class} if design.runtime_class and slinky else {}


def is_patched(pod: Object, patch: Object) -> bool:
    if "containers" in patch:
        return any(each.get("command") == patch["containers"][0]["command"] for each in pod["containers"])
    return bool(pod.get("runtimeClassName"))
