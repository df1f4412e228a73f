"""What the tests of k8s_drain share."""

AT_ONCE = {"force": True, "terminate_grace_period": 0}


def is_cordoned(kube, node):
    return kube.get("node", node)["spec"].get("unschedulable", False)
