"""What the tests of k8s_config_map and k8s_secret share."""

import base64

import pytest

# Each module, its kind, and the words with which kubectl creates one.
MODULES = {"k8s_config_map": ("configmap", ["configmap"]), "k8s_secret": ("secret", ["secret", "generic"])}
for_both_modules = pytest.mark.parametrize("module", MODULES)


def payload(found):
    """The fields of a ConfigMap or a Secret that kubectl and the modules must agree on."""
    return {field: found.get(field) for field in ("data", "binaryData", "type")}


def changes(run, module, **options):
    """`changed` of a run in check mode, a real run, and a second real run."""
    return [run.call(module, **options, check=check)["changed"] for check in (True, False, False)]


def secret_values(kube, name="db"):
    """The decoded data of a stored Secret."""
    return {key: base64.b64decode(value).decode() for key, value in kube.get("secret", name)["data"].items()}
