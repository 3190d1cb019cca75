"""The planner's tests are worth only as much as their hosts resemble observed ones."""

import pytest
from planning import Site
from typeguard import CollectionCheckStrategy, TypeCheckError, check_type

from ansible_collections.kubemesh.cluster.plugins.module_utils._observe import Observation


def check(value):
    check_type(value, Observation, collection_check_strategy=CollectionCheckStrategy.ALL_ITEMS)


def test_the_fixtures_hosts_are_observations_before_and_after_they_join():
    site = Site(2, 1)
    for cluster in (site.cluster(), site.converge().cluster()):
        for host in cluster.hosts.values():
            check(host.seen)
    assert cluster.api["nodes"]


def test_a_key_that_only_the_fixture_has_is_noticed():
    seen = Site().cluster().hosts["s1"].seen
    seen["rke2"]["etcd_files"] = seen["rke2"].pop("etcd_data")
    with pytest.raises(TypeCheckError, match="etcd_files"):
        check(seen)
