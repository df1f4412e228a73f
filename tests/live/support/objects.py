"""Small objects for tests to start from."""


def config_map(name="item", data=None, **metadata):
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name, **metadata}, "data": data or {"a": "1"}}


def secret(name="item", **string_data):
    return {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name}, "stringData": string_data}


def service(name="web", **spec):
    return {"apiVersion": "v1", "kind": "Service", "metadata": {"name": name}, "spec": {"ports": [{"port": 80}]} | spec}


def pod_spec(container=None, **spec):
    containers = [{"name": "app", "image": "registry.test/app:1"} | (container or {})]
    return {"containers": containers, "terminationGracePeriodSeconds": 0} | spec


def pod(name="web", labels=None, container=None, **spec):
    metadata = {"name": name, "labels": labels or {}}
    return {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": pod_spec(container, **spec)}


def workload(kind="Deployment", name="web", replicas=0, template=None, **spec):
    """A Deployment, StatefulSet or DaemonSet. By default it wants no Pod, so it is ready without a Node."""
    labels = {"app": name}
    pods = {"metadata": {"labels": labels}, "spec": template or pod_spec()}
    count = {} if kind == "DaemonSet" else {"replicas": replicas}
    governed = {"serviceName": name} if kind == "StatefulSet" else {}
    spec = count | governed | {"selector": {"matchLabels": labels}, "template": pods} | spec
    return {"apiVersion": "apps/v1", "kind": kind, "metadata": {"name": name, "labels": labels}, "spec": spec}


def job(name="task", container=None, **spec):
    template = {"spec": pod_spec({"command": ["true"]} | (container or {}), restartPolicy="Never")}
    return {"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": name}, "spec": {"template": template} | spec}


def custom_kind(namespace, kind="Widget", spec_schema=None, **version):
    """A CRD in a group of the test's own, and a function that makes its objects."""
    group = f"{namespace}.example.com"
    plural = f"{kind.lower()}s"
    anything = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
    schema = {"openAPIV3Schema": anything | {"properties": {"spec": spec_schema or anything}}}
    definition = {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{plural}.{group}"},
        "spec": {
            "group": group,
            "scope": "Namespaced",
            "names": {"kind": kind, "plural": plural},
            "versions": [{"name": "v1", "served": True, "storage": True, "schema": schema} | version],
        },
    }

    def instance(name="one", **spec):
        return {"apiVersion": f"{group}/v1", "kind": kind, "metadata": {"name": name}, "spec": spec}

    return definition, instance


# A Pod with this in its spec is never scheduled, so it stays unready with or without a node.
UNSCHEDULED = {"schedulerName": "nobody"}
READY_POD = {"status": {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}}
FAILING_PROBE = {"readinessProbe": {"exec": {"command": ["false"]}, "periodSeconds": 1}}
# Without a probe, a container counts as ready for the moment that it runs.
CRASHING = {"command": ["sh", "-c", "echo starting; echo no database; exit 3"]} | FAILING_PROBE
PERSISTENT_VOLUME_CLAIM = {
    "kind": "PersistentVolumeClaim",
    "metadata": {"name": "data"},
    "spec": {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}},
}

# The finalizer has no controller, so this ConfigMap outlives its deletion until NO_FINALIZERS is patched in.
HELD = config_map(finalizers=["example.com/hold"])
NO_FINALIZERS = {"metadata": {"finalizers": None}}
# The options of k8s for a server-side apply.
SERVER_SIDE = {"apply": True, "server_side_apply": {"field_manager": "play"}}
