"""Workloads with a history of revisions."""

from support.harness import eventually
from support.objects import pod_spec, workload

NOWHERE = {"nodeSelector": {"runs": "nowhere"}}


def settled(kube, kind, name="web"):
    def probe():
        found = kube.get(kind, name)
        return found["status"].get("observedGeneration") == found["metadata"]["generation"] and found

    return eventually(probe)


def release(kube, count, kind="Deployment", name="web"):
    kube.create(workload(kind, name, template=pod_spec(**NOWHERE)))
    settled(kube, kind, name)
    for number in range(2, count + 1):
        kube("set", "image", f"{kind}/{name}", f"app=registry.test/app:{number}")
        settled(kube, kind, name)
