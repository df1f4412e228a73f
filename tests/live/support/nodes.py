"""What the tests of k8s_drain share."""

# `delete_options` under which a Pod with no controller goes at once, although its Node has no kubelet.
NO_GRACE_PERIOD = {"force": True, "terminate_grace_period": 0}


def is_cordoned(kube, node):
    return kube.get("node", node)["spec"].get("unschedulable", False)
