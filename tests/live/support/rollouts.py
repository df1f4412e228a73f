"""Workloads with a history of revisions."""

from support.harness import eventually
from support.objects import pod_spec, workload

NO_MATCHING_NODE = {"nodeSelector": {"runs": "nowhere"}}


def wait_until_observed(kube, kind, name="web"):
    """The workload, once its controller has seen its latest generation."""

    def probe():
        found = kube.get(kind, name)
        return found["status"].get("observedGeneration") == found["metadata"]["generation"] and found

    return eventually(probe)


def create_revisions(kube, count, kind="Deployment", name="web"):
    """Creates a workload with `count` revisions. The tag of each one's image is its number."""
    kube.create(workload(kind, name, template=pod_spec(**NO_MATCHING_NODE)))
    wait_until_observed(kube, kind, name)
    for number in range(2, count + 1):
        kube("set", "image", f"{kind}/{name}", f"app=registry.test/app:{number}")
        wait_until_observed(kube, kind, name)
