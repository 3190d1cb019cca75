from types import SimpleNamespace

from ansible_collections.kubemesh.cluster.plugins.plugin_utils._base.kube._differences import differs

WANTED = {"metadata": {"name": "a"}, "data": {"key": "1"}}
API = SimpleNamespace(try_out=lambda item: item)


def test_the_digest_of_format_1_is_no_reason_for_a_change_and_another_annotation_is():
    def live(annotation):
        return {**WANTED, "metadata": {"name": "a", "resourceVersion": "7", "annotations": {annotation: "x"}}}

    assert not differs(API, live("kubemesh.cluster/digest"), WANTED)
    assert differs(API, live("dropped"), WANTED)
