"""Charts of the user's own."""

import base64
import io
import json
import tarfile


def archive(name, version, *objects):
    """An object that is text is a template."""
    files = {"Chart.yaml": {"apiVersion": "v2", "name": name, "version": version}}
    files |= {f"templates/{number}.yaml": item for number, item in enumerate(objects)}
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as packed:
        for path, content in files.items():
            data, entry = (
                (content if isinstance(content, str) else json.dumps(content)).encode(),
                tarfile.TarInfo(f"{name}/{path}"),
            )
            entry.size = len(data)
            packed.addfile(entry, io.BytesIO(data))
    # The gzip header holds the time, which would make each call's chart a new one.
    return buffer.getvalue()[:4] + bytes(4) + buffer.getvalue()[8:]


def helm_chart(name, *objects, **spec):
    """The chart is inside the HelmChart, so that nothing is downloaded."""
    spec |= {"targetNamespace": "default", "chartContent": base64.b64encode(archive(name, "1.0.0", *objects)).decode()}
    metadata = {"name": name, "namespace": "kube-system"}
    return {"apiVersion": "helm.cattle.io/v1", "kind": "HelmChart", "metadata": metadata, "spec": spec}


def config_map(name, **data):
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}, "data": data}


def greeting(word):
    """The chart `greeting` puts this word into the ConfigMap `greeting`."""
    chart = helm_chart("greeting", config_map("greeting", word=word))
    return {"name": "greeting", "content": chart}


def revisions(lab, name, on="server1"):
    """The status of each revision of a Helm release, the oldest first."""
    stored = lab.get(f"secrets --all-namespaces -l owner=helm,name={name}", on)["items"]
    labels = sorted((item["metadata"]["labels"] for item in stored), key=lambda each: int(each["version"]))
    return [each["status"] for each in labels]
