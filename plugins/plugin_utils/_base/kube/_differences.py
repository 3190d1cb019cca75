"""Whether an object has changed, by the API server's own dry run. That also finds a field which we no longer set."""

from __future__ import annotations

from ....module_utils._base._data import Object
from ....module_utils._kube._api import Api

# Slurm's objects of format 1 have it. It goes with their next change, and is no reason for one.
_DIGEST = "kubemesh.cluster/digest"


def _content(item: Object) -> Object:
    """Without what controllers change between two looks."""
    annotations = {key: value for key, value in (item["metadata"].get("annotations") or {}).items() if key != _DIGEST}
    return {**item, "metadata": {"labels": item["metadata"].get("labels"), "annotations": annotations}, "status": None}


def differs(api: Api, live: Object | None, wanted: Object) -> bool:
    """Raises when the server would refuse the object, as far as it can tell yet."""
    result = api.try_out(wanted)
    return not live or not result or _content(result) != _content(live)
