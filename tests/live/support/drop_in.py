"""The playbook that routes kubernetes.core to this collection."""

from support.harness import COLLECTIONS


def search(*folders):
    return {"ANSIBLE_COLLECTIONS_PATH": ":".join(map(str, [*folders, COLLECTIONS]))}


def switch(ansible, dest, *flags, **keywords):
    return ansible.run("ansible-playbook", "ferrokube.core.drop_in", "-e", f"dest={dest}", *flags, **keywords)
