import pytest
import yaml

from ansible_collections.kubemesh.cluster.plugins.module_utils._kube._api import collection


@pytest.mark.parametrize(
    ("kind", "plural"),
    [
        ("StorageClass", "storageclasses"),
        ("Ingress", "ingresses"),
        ("NetworkPolicy", "networkpolicies"),
        ("Gateway", "gateways"),
    ],
)
def test_a_kind_has_the_apis_plural(kind, plural):
    assert collection("example.com/v1", kind, "own") == f"/apis/example.com/v1/namespaces/own/{plural}"


def test_so_has_each_of_upstreams_crds(upstream):
    documents = [
        item for path in upstream.glob("crds/**/*.yaml") for item in yaml.load_all(path.read_text(), yaml.CSafeLoader)
    ]
    names = [item["spec"]["names"] for item in documents if item and item["kind"] == "CustomResourceDefinition"]
    assert len(names) > 10
    assert [each["kind"] for each in names if collection("v1", each["kind"]) != f"/api/v1/{each['plural']}"] == []
