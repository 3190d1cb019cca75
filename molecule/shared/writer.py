"""Runs on an agent: creates ConfigMaps through any server that answers, and logs each acknowledged one."""

import http.client
import itertools
import json
import ssl
import sys
import time

context = ssl.create_default_context(cafile="/root/ca.crt")
context.load_cert_chain("/root/admin.pem")
pause, servers = float(sys.argv[1]), itertools.cycle(sys.argv[2:])
with open("/root/acknowledged", "a", buffering=1) as log:
    for number in itertools.count(time.time_ns()):
        body = json.dumps({"metadata": {"name": f"write-{number}"}})
        connection = http.client.HTTPSConnection(next(servers), 6443, context=context, timeout=5)
        try:
            connection.request(
                "POST", "/api/v1/namespaces/default/configmaps", body, {"Content-Type": "application/json"}
            )
            if connection.getresponse().status == 201:
                print(f"write-{number}", time.monotonic(), file=log)
        except (OSError, http.client.HTTPException):
            pass
        finally:
            connection.close()
        time.sleep(pause)
