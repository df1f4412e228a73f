"""Reads objects and releases back from the cluster, without what differs from one creation to the next."""

import json
import re
import subprocess
from pathlib import Path

CASES = sorted((Path(__file__).parent / "cases").iterdir())
SERVER_ASSIGNED = ("uid", "resourceVersion", "generation", "creationTimestamp", "managedFields", "finalizers")
CONTROLLERS_ANNOTATION = re.compile(r"(deployment|autoscaling\.alpha|pv|volume(\.beta)?)\.kubernetes\.io/")
GENERATED = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|kube-api-access-\w{5}")


def kubectl(objects, *arguments):
    listed = json.dumps({"apiVersion": "v1", "kind": "List", "items": objects})
    done = subprocess.run(["kubectl", *arguments, "-f", "-"], input=listed, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout


def read(objects):
    """The stored form of each of `objects`, by kind, namespace and name."""
    found = json.loads(GENERATED.sub("generated", kubectl(objects, "get", "-o", "json")))
    return {object_key(item): comparable(item) for item in found.get("items", [found])}


def read_releases(releases, module):
    """The chart, values and manifest of each release. `module` runs one of our modules by its name."""
    found = {}
    for release in releases:
        name = release["release_name"]
        namespace = release["release_namespace"]
        status = module("helm_info", release_name=name, release_namespace=namespace)["status"]
        found[f"release/{namespace}/{name}"] = {key: status[key] for key in ("chart", "release_values", "manifest")}
    return found


def delete_releases(releases, module):
    for release in releases:
        module(
            "helm", release_name=release["release_name"], release_namespace=release["release_namespace"], state="absent"
        )


def delete(objects):
    if not objects:
        return
    kubectl(objects[::-1], "delete", "--ignore-not-found", "--wait=false")
    kubectl(objects, "delete", "--ignore-not-found", "--timeout=120s")


def object_key(item):
    return "/".join([item["kind"], item["metadata"].get("namespace", ""), item["metadata"]["name"]])


def comparable(item):
    """`item` without what the server and its controllers assign."""
    item.pop("status", None)
    for field in SERVER_ASSIGNED:
        item["metadata"].pop(field, None)
    annotations = item["metadata"].pop("annotations", {})
    annotations.pop("kubectl.kubernetes.io/last-applied-configuration", None)
    if kept := {key: text for key, text in annotations.items() if not CONTROLLERS_ANNOTATION.match(key)}:
        item["metadata"]["annotations"] = kept
    if item["kind"] == "Service" and item["spec"].get("clusterIP", "None") != "None":
        del item["spec"]["clusterIP"], item["spec"]["clusterIPs"]
    if "aggregationRule" in item:
        item.pop("rules", None)
    return item


def differences(theirs, ours, path=""):
    """A line for each place where the two values differ."""
    if isinstance(theirs, dict) and isinstance(ours, dict):
        for key in sorted(theirs.keys() | ours.keys()):
            yield from differences(theirs.get(key), ours.get(key), f"{path}.{key}" if path else key)
    elif isinstance(theirs, list) and isinstance(ours, list) and len(theirs) == len(ours):
        for index, pair in enumerate(zip(theirs, ours, strict=True)):
            yield from differences(*pair, f"{path}[{index}]")
    elif theirs != ours or type(theirs) is not type(ours):
        yield f"{path}: OpenTofu made {theirs!r}, not {ours!r}"
