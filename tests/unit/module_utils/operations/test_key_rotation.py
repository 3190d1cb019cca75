import hashlib

import pytest

from ansible_collections.kubemesh.cluster.plugins.module_utils._operations._key_rotation import is_loaded
from ansible_collections.kubemesh.cluster.plugins.module_utils._rke2._encryption import is_behind

METRIC = "apiserver_encryption_config_controller"
OLD, NEW = "aescbckey-2026-01-01T09:00:00+09:00", "aescbckey-2026-01-01T01:00:00Z"


def test_a_rotation_s_stages_are_ordered_whatever_the_time_zone():
    stages = [["aescbckey"], [OLD], [OLD, NEW], [NEW, OLD], [NEW]]
    for place, earlier in enumerate(stages):
        assert [is_behind(earlier, other) for other in stages] == [index > place for index in range(len(stages))]


def test_an_api_server_that_names_its_file_is_believed():
    metrics = f'{METRIC}_last_config_info{{id="a",hash="sha256:{hashlib.sha256(b"new").hexdigest()}"}} 1\n'
    assert is_loaded(metrics, "new", 100, 101)
    assert not is_loaded(metrics, "newer", 100, 9999)


@pytest.mark.parametrize(("status", "now", "loaded"), [("success", 111, True), ("failure", 9999, False)])
def test_an_older_one_is_judged_by_its_last_reload(status, now, loaded):
    metrics = "process_start_time_seconds 50\n"
    assert not is_loaded(metrics, "", 100, 110)
    metrics += f'{METRIC}_automatic_reload_last_timestamp_seconds{{id="a",status="{status}"}} 110\n'
    assert is_loaded(metrics, "", 100, now) == loaded
