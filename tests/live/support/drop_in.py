"""The playbook that routes kubernetes.core to this collection."""

from support.harness import COLLECTIONS


def collections_path(*folders):
    """The variable that puts `folders` before the installed collection."""
    return {"ANSIBLE_COLLECTIONS_PATH": ":".join(map(str, [*folders, COLLECTIONS]))}


def switch(ansible, dest, *flags, **keywords):
    """Runs the playbook, which writes its stand-in for kubernetes.core to `dest`."""
    return ansible.run("ansible-playbook", "ferrokube.core.drop_in", "-e", f"dest={dest}", *flags, **keywords)
