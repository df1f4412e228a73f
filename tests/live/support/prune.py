"""What the tests of `prune` share."""

PART_OF = "applyset.kubernetes.io/part-of"


def pruned(reply):
    """The kind and name of each object that the task has pruned."""
    return sorted(f"{item['kind']}/{item['metadata']['name']}" for item in reply["pruned"])
