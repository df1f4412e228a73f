"""A task needs no more RBAC permissions than kubectl needs for the same job."""

from support.objects import config_map


def allowed(kube, *verbs):
    return kube.account("narrow", [{"apiGroups": [""], "resources": ["configmaps"], "verbs": verbs}])


def test_created_needs_only_the_verb_create(run, kube):
    options = {"state": "created", **allowed(kube, "create")}
    replies = [run.k8s(definition=config_map(data={"a": value}), **options) for value in "12"]
    assert [reply["changed"] for reply in replies] == [True, False]
    assert kube.get("configmap", "item")["data"] == {"a": "1"}
    assert run.k8s(definition=config_map(), fails=True, **options | {"state": "present"})["reason"] == "Forbidden"


def test_a_deletion_by_name_needs_only_the_verb_delete(run, kube):
    kube.create(config_map(labels={"tier": "new"}))
    options = {"kind": "ConfigMap", "name": "item", "state": "absent", "wait": True, **allowed(kube, "delete")}
    # Labels that cannot be read cannot be known to match.
    assert run.k8s(label_selectors=["tier=old"], fails=True, **options)["reason"] == "Forbidden"
    assert run.k8s(check=True, **options)["changed"] and kube.names("configmaps") == ["item"]
    assert [run.k8s(**options)["changed"] for _run in range(2)] == [True, False]
    assert kube.names("configmaps") == []


def test_a_deletion_by_label_does_not_need_the_verb_get(run, kube):
    kube.create(*(config_map(name, labels={"tier": "old"}) for name in "abc"))
    account = allowed(kube, "list", "delete")
    assert run.k8s(kind="ConfigMap", label_selectors=["tier=old"], state="absent", **account)["changed"]
    assert kube.names("configmaps") == []
