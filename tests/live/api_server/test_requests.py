"""Which requests a task sends, and in what order. This is what makes it fast."""

import threading

from support.harness import kubectl
from support.objects import UNSCHEDULED, config_map, custom_kind, pod_spec, workload


def test_many_unchanged_objects_cost_one_list(run, proxy):
    objects = [config_map(f"c{index}") for index in range(40)]
    run.k8s(definition=objects, apply=True)
    assert not run.k8s(definition=objects, apply=True, **proxy.options)["changed"] and len(proxy.seen) == 2


def test_objects_beyond_the_list_or_without_the_right_to_list_are_still_found(run, kube):
    objects = [config_map(f"c{index:02}") for index in range(40)]
    run.k8s(definition=objects)
    reader = kube.account("reader", [{"apiGroups": [""], "resources": ["configmaps"], "verbs": ["get"]}])
    assert not run.k8s(definition=objects[-8:])["changed"]
    assert not run.k8s(definition=objects, **reader)["changed"]


def test_an_earlier_document_may_alter_a_later_ones_object(run, kube):
    filler = [config_map(f"c{index}") for index in range(10)]
    run.k8s(definition=[config_map(), *filler])
    for parallel in (1, 4):
        objects = [config_map(data={"a": "2"}), *filler, config_map()]
        results = run.k8s(definition=objects, parallel=parallel)["result"]["results"]
        assert [entry["changed"] for entry in results] == [True, *[False] * 10, True]
        assert kube.get("configmap", "item")["data"] == {"a": "1"}
    partial = {"kind": "Deployment", "metadata": {"name": "web"}, "spec": {"paused": True}}
    assert run.k8s(definition=[workload(), partial])["result"]["results"][1]["result"]["spec"]["paused"]


def test_parallel_writes_in_stages_and_reports_in_document_order(run, namespace, proxy):
    new = f"{namespace}-new"
    definition, widget = custom_kind(new)
    webhooks = {"kind": "ValidatingWebhookConfiguration", "metadata": {"name": new}}
    objects = [webhooks, widget(), config_map(), definition, {"kind": "Namespace", "metadata": {"name": new}}]
    options = {"definition": objects, "namespace": new, "parallel": 8, **proxy.options}
    results = run.k8s(**options)["result"]["results"]
    assert [entry["result"]["kind"] for entry in results] == [item["kind"] for item in objects]
    later = ["configmaps", "widgets", "validatingwebhookconfigurations"]
    assert [path.split("/")[-1] for _method, path in proxy.writes()][2:] == later
    proxy.seen.clear()
    run.k8s(state="absent", **options)
    assert [path.split("/")[-2] for _method, path in proxy.writes()][:3] == later[::-1]
    assert kubectl("get", "validatingwebhookconfiguration", new, "--ignore-not-found") == ""


def test_parallel_keeps_that_many_writes_under_way(run, proxy):
    barrier = threading.Barrier(4, timeout=60)

    def together(request):
        barrier.wait()
        request.forward()

    proxy.on(lambda request: request.writes, together)
    reply = run.k8s(definition=[config_map(f"c{index}") for index in range(8)], parallel=4, retries=0, **proxy.options)
    assert all(entry["changed"] for entry in reply["result"]["results"])


def test_parallel_stops_at_a_failed_stage_and_waits_only_after_all_writes(run, kube):
    stuck = [workload(name=name, replicas=1, template=pod_spec(**UNSCHEDULED)) for name in "ab"]
    reply = run.k8s(definition=[*stuck, config_map(data={"a": 1}), config_map("good")], parallel=2, fails=True)
    assert reply["changed"] and (kube.names("configmaps"), kube.names("deployments")) == (["good"], [])
    reply = run.k8s(definition=stuck, parallel=2, wait=True, wait_timeout=1, fails=True)
    assert [entry["changed"] for entry in reply["result"]["results"]] == [True, True]
