"""`make test` has every Python on the controller load this. The lab's hosts and `make bench` do not.

By default Ansible spends a sixth of its CPU time on collecting garbage, and the tests start it hundreds of times.
"""

import atexit
import gc

gc.set_threshold(100_000)
atexit.register(gc.freeze)
