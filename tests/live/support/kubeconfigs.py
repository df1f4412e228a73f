"""Kubeconfigs for the test cluster, their credentials, and whom the server takes a task for."""

import base64
import json
import subprocess

from support.harness import CLUSTER, HOST, PORT, kubectl, needs_kubernetes

TRUSTED = {"server": HOST, "certificate-authority": str(CLUSTER / "ca.crt")}
ADMIN = {"client-certificate": str(CLUSTER / "admin.crt"), "client-key": str(CLUSTER / "admin.key")}
# A name that only the relays know.
RELAYED = TRUSTED | {"server": f"https://cluster.test:{PORT}", "tls-server-name": "localhost"}


def kubeconfig(cluster=None, user=None, name="c", **context):
    return {
        "current-context": name,
        "clusters": [{"name": name, "cluster": cluster or TRUSTED}],
        "users": [{"name": name, "user": user or ADMIN}],
        "contexts": [{"name": name, "context": {"cluster": name, "user": name, **context}}],
    }


def flattened_kubeconfig():
    """The cluster's own kubeconfig, with its certificates embedded."""
    return json.loads(kubectl("config", "view", "--flatten", "-ojson"))


def save(path, document):
    path.write_text(json.dumps(document))
    return path


def identity(run, **options):
    needs_kubernetes(28, "SelfSubjectReview")
    review = {"apiVersion": "authentication.k8s.io/v1", "kind": "SelfSubjectReview"}
    reply = run.k8s(definition=review, **options)
    return reply["msg"] if options.get("fails") else reply["result"]["status"]["userInfo"]


def b64(data):
    return base64.b64encode(data).decode()


def openssl(folder, command):
    subprocess.run(["openssl", *command.split()], cwd=folder, check=True, capture_output=True)
