"""A write that may have been stored is never reported as no change."""

import pytest
from support.fault_proxy import Exchange, status
from support.objects import config_map, workload
from support.rollouts import create_revisions

TAINT = {"key": "new", "effect": "NoSchedule"}


def lose_the_server_at_the_first_write(proxy):
    proxy.on(lambda request: request.writes, Exchange.surely_commit_then_drop, 1)
    proxy.on(lambda _request: proxy.hits, Exchange.reset)
    return proxy.options | {"retries": 0, "fails": True}


@pytest.mark.parametrize(
    ("module", "options"),
    [
        ("k8s", {"definition": config_map("new")}),
        ("k8s", {"definition": config_map(data={"a": "2"})}),
        ("k8s", {"definition": config_map(), "state": "absent"}),
        ("k8s", {"definition": config_map(), "prune": "shop"}),
        ("k8s_config_map", {"name": "item", "data": {"a": "2"}}),
        ("k8s_service", {"name": "web", "ports": [{"port": 80}]}),
        ("k8s_scale", {"kind": "Deployment", "name": "web", "replicas": 1}),
    ],
)
def test_the_answer_and_the_second_read_are_both_lost(run, kube, proxy, module, options):
    kube.create(config_map(), workload(paused=True))
    reply = run.call(module, **options, **lose_the_server_at_the_first_write(proxy))
    assert reply["changed"] and "may have been carried out all the same" in reply["msg"]


@pytest.mark.parametrize(
    ("module", "options"), [("k8s_drain", {"state": "cordon"}), ("k8s_taint", {"taints": [TAINT]})]
)
def test_a_lost_write_to_a_node_is_a_change(run, node, proxy, module, options):
    reply = run.call(module, name=node, namespace=None, **options, **lose_the_server_at_the_first_write(proxy))
    assert reply["changed"]


def test_a_lost_rollback_is_a_change(run, kube, proxy):
    create_revisions(kube, 2, "DaemonSet")
    assert run.k8s_rollback(kind="DaemonSet", name="web", **lose_the_server_at_the_first_write(proxy))["changed"]


def test_only_the_entry_of_the_lost_write_is_a_change(run, kube, proxy):
    kube.create(config_map())
    reply = run.k8s(definition=[config_map(), config_map("new")], **lose_the_server_at_the_first_write(proxy))
    assert [entry["changed"] for entry in reply["result"]["results"]] == [False, True]


@pytest.mark.parametrize(
    ("fault", "check", "changed"),
    [(status(504, "Timeout"), False, True), (status(504, "Timeout"), True, False), (status(500), False, False)],
    ids=["still at work", "dry run", "refused"],
)
def test_an_object_that_is_as_before_shows_nothing_while_the_server_may_be_at_work(run, proxy, fault, check, changed):
    proxy.on(lambda request: request.writes, fault)
    assert run.k8s(definition=config_map(), check=check, retries=0, fails=True, **proxy.options)["changed"] == changed
