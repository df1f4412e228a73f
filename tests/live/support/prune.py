"""What the tests of `prune` share."""

PART_OF = "applyset.kubernetes.io/part-of"


def pruned(reply):
    return sorted(f"{item['kind']}/{item['metadata']['name']}" for item in reply["pruned"])
