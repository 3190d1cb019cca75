"""The add-ons of an RKE2 cluster, in the order in which they are planned and run."""

from __future__ import annotations

from ._api_vip._addon import ApiVip
from ._charts._addon import Charts
from ._cilium._addon import L2
from ._gpu._addon import Gpus
from ._rke2.plan._addon import Addons

ADDONS: Addons = (
    ApiVip(),
    L2(),
    Gpus(),
    Charts(),
)
