"""What the tests of k8s_config_map and k8s_secret share."""

import base64

import pytest

# Each module, its kind, and the words with which kubectl creates one.
MODULES = {"k8s_config_map": ("configmap", ["configmap"]), "k8s_secret": ("secret", ["secret", "generic"])}
both = pytest.mark.parametrize("module", MODULES)


def contents(found):
    return {field: found.get(field) for field in ("data", "binaryData", "type")}


def changes(run, module, **options):
    """`changed` of a check, a run, and a second run."""
    return [run.call(module, **options, check=check)["changed"] for check in (True, False, False)]


def values(kube, name="db"):
    return {key: base64.b64decode(value).decode() for key, value in kube.get("secret", name)["data"].items()}
