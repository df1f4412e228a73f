"""Kubeconfigs for the test cluster, their credentials, and whom the server takes a task for."""

import base64
import json
import subprocess

from support.harness import CLUSTER, HOST, PORT, kubectl, needs_kubernetes

TRUSTED_CLUSTER = {"server": HOST, "certificate-authority": str(CLUSTER / "ca.crt")}
ADMIN_USER = {"client-certificate": str(CLUSTER / "admin.crt"), "client-key": str(CLUSTER / "admin.key")}
# Only the proxies of relays.py reach this name, so a task that succeeds has gone through one.
RELAYED_CLUSTER = TRUSTED_CLUSTER | {"server": f"https://cluster.test:{PORT}", "tls-server-name": "localhost"}


def kubeconfig(cluster=None, user=None, name="c", **context):
    """A kubeconfig of one context, by default the administrator's on the test cluster."""
    return {
        "current-context": name,
        "clusters": [{"name": name, "cluster": cluster or TRUSTED_CLUSTER}],
        "users": [{"name": name, "user": user or ADMIN_USER}],
        "contexts": [{"name": name, "context": {"cluster": name, "user": name, **context}}],
    }


def through(relay, user=None):
    """A kubeconfig that reaches the test cluster at the port of a `Plain` relay."""
    return kubeconfig(TRUSTED_CLUSTER | {"server": f"https://127.0.0.1:{relay.server_port}"}, user)


def client_certificate(folder, name):
    """A kubeconfig's user whom the test cluster knows as `name`."""
    request = f"req -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN={name} -keyout {name}.key -out request"
    openssl(folder, request)
    openssl(folder, f"x509 -req -in request -CA {CLUSTER}/ca.crt -CAkey {CLUSTER}/ca.key -set_serial 1 -out {name}.crt")
    return {"client-certificate": str(folder / f"{name}.crt"), "client-key": str(folder / f"{name}.key")}


def flattened_kubeconfig():
    """The cluster's own kubeconfig, with its certificates embedded."""
    return json.loads(kubectl("config", "view", "--flatten", "-ojson"))


def write_json(path, document):
    path.write_text(json.dumps(document))
    return path


def whoami(run, **options):
    """The userInfo that the server sees in a task with these options, or with `fails` the task's message."""
    needs_kubernetes(28, "SelfSubjectReview")
    review = {"apiVersion": "authentication.k8s.io/v1", "kind": "SelfSubjectReview"}
    reply = run.k8s(definition=review, **options)
    return reply["msg"] if options.get("fails") else reply["result"]["status"]["userInfo"]


def b64(data):
    return base64.b64encode(data).decode()


def openssl(folder, command):
    subprocess.run(["openssl", *command.split()], cwd=folder, check=True, capture_output=True)
