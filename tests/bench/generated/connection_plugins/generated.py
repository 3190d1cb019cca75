"""A stand-in for SSH to a host that does not exist. It answers the observing module as a blank host would."""

import json
import time

from ansible.plugins.connection import ConnectionBase
from planning import blank

DOCUMENTATION = """
name: generated
short_description: A generated host
description: Answers as a blank host.
author: kubemesh.cluster maintainers
"""


class Connection(ConnectionBase):
    transport = "generated"
    has_pipelining = always_pipeline_modules = True

    def _connect(self):
        return self

    def exec_command(self, cmd, in_data=None, sudoable=True):
        address = self._play_context.remote_addr
        observed = blank(f"node-{address.replace('.', '-')}", f"{address}/16")
        observed.update(etcd=None, cluster=None, time=time.time())
        return 0, json.dumps({"observed": observed}).encode(), b""

    def put_file(self, in_path, out_path):
        raise NotImplementedError

    fetch_file = put_file

    def close(self):
        pass
