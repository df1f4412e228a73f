"""A failed wait explains itself, on real Pods."""

import pytest
from support.harness import eventually
from support.objects import CRASHING, FAILING_PROBE, NO_FINALIZERS, config_map, job, pod_spec, secret, workload

pytestmark = pytest.mark.node
MISSING_PVC = {"volumes": [{"name": "v", "persistentVolumeClaim": {"claimName": "absent"}}]}
MOUNT = {"volumeMounts": [{"name": "v", "mountPath": "/v"}]}


def failure_naming(run, definition, cause, **options):
    """The first failure that names `cause`. How soon the kubelet gets that far depends on the machine."""

    def attempt():
        reply = run.k8s(definition=definition, wait=True, wait_timeout=1, fails=True, **options)
        return cause in reply["msg"] and reply

    return eventually(attempt, 120)


@pytest.mark.parametrize(
    ("template", "cause"),
    [
        (pod_spec({"image": "registry.test/missing:1"}), "registry.test/missing:1"),
        (pod_spec(CRASHING), "(exit code 3; last log lines: starting | no database)"),
        (pod_spec(nodeSelector={"no": "node"}), ": Unschedulable (0/"),
        (pod_spec(**MISSING_PVC), 'persistentvolumeclaim "absent" not found'),
        (pod_spec(MOUNT, volumes=[{"name": "v", "secret": {"secretName": "absent"}}]), "container app: FailedMount ("),
        (pod_spec(FAILING_PROBE), "container app: Unhealthy (Readiness probe failed"),
    ],
)
def test_the_pod_and_the_reason_are_named(run, template, cause):
    reply = failure_naming(run, workload(replicas=1, template=template), cause)
    pod = reply["diagnosis"]["pods"][0]
    assert reply["msg"].startswith(f"Deployment {run.namespace}/web: Pod {pod['name']}")
    assert "; 0 of 1 replicas ready after " in reply["msg"] and pod["reason"] in reply["diagnosis"]["cause"]


def test_a_failed_update_leads_with_its_cause(run):
    run.k8s(definition=workload(replicas=1), wait=True)
    reply = failure_naming(run, workload(replicas=1, template=pod_spec(CRASHING)), "no database")
    assert reply["msg"].startswith(f"Deployment {run.namespace}/web: Pod ") and "old replicas" not in reply["msg"]


def test_no_line_of_a_secret_is_quoted_from_a_log(run):
    key = secret(key="first-line-of-the-key\nsecond-line-of-the-key\n")
    printing = {"command": ["sh", "-c", 'echo "bad key: $key"; exit 3'], "envFrom": [{"secretRef": {"name": "item"}}]}
    reply = run.k8s(definition=[key, job(container=printing, backoffLimit=0)], wait=True, fails=True)
    assert "bad key" in reply["msg"] and "line-of-the-key" not in reply["msg"] + str(reply["diagnosis"])


def test_a_log_is_masked_for_the_secrets_of_earlier_tasks_or_not_quoted(run, kube):
    kube.create(secret(password="walnut-harbour"), secret("mounted", key="cedar-lantern"))
    printing = {
        "command": ["sh", "-c", 'echo "no entry for $password, $(cat /v/key) or eyJh.e30.c2ln"; exit 3'],
        "envFrom": [{"secretRef": {"name": "item"}}, {"secretRef": {"name": "missing", "optional": True}}],
        "terminationMessagePolicy": "FallbackToLogsOnError",
    }
    failing = job(container=printing | MOUNT, backoffLimit=0)
    failing["spec"]["template"]["spec"]["volumes"] = [{"name": "v", "secret": {"secretName": "mounted"}}]
    problem = run.k8s(definition=failing, wait=True, fails=True)["diagnosis"]["pods"][0]
    assert problem["log"] == [problem["message"]] == ["no entry for ********, ******** or ********"]

    rules = [{"apiGroups": ["", "batch"], "resources": ["jobs", "pods", "pods/log"], "verbs": ["*"]}]
    narrow = run.k8s(definition=failing, wait=True, fails=True, **kube.account("narrow", rules))
    kube("delete", "secret", "item")
    gone = run.k8s(definition=failing, wait=True, fails=True)
    for reply, cause in [(narrow, "item cannot be read"), (gone, "item is gone")]:
        assert f"its log is not quoted, since the Secret {cause}" in reply["msg"] and "walnut" not in str(reply)


def test_a_failed_job_comes_with_its_log(run):
    reply = run.k8s(definition=[config_map(), job(container=CRASHING, backoffLimit=0)], wait=True, fails=True)
    pod = reply["diagnosis"]["pods"][0]
    assert (pod["container"], pod["exit_code"], pod["log"]) == ("app", 3, ["starting", "no database"])


@pytest.mark.parametrize("kind", ["Deployment", "StatefulSet"])
def test_a_quota_is_named(run, kube, kind):
    kube("create", "quota", "none", "--hard=pods=0")
    reply = failure_naming(run, workload(kind, replicas=1), "quota")
    assert "FailedCreate" in reply["msg"] and reply["diagnosis"]["pods"] == []


def test_a_finalizer_is_named(run, kube):
    kube.create(config_map(finalizers=["example.com/hold"]))
    reply = failure_naming(run, config_map(), "held by the finalizer example.com/hold", state="absent")
    assert reply["diagnosis"]["finalizers"] == ["example.com/hold"]
    kube.patch("configmap", "item", NO_FINALIZERS)


def test_an_account_that_may_not_read_pods_gets_less(run, kube):
    account = kube.account("narrow", [{"apiGroups": ["apps"], "resources": ["deployments"], "verbs": ["*"]}])
    reply = failure_naming(run, workload(replicas=1, template=pod_spec(CRASHING)), "0 of 1 replicas ready", **account)
    assert (reply["diagnosis"]["pods"], reply["diagnosis"]["events"], reply["diagnosis"]["cause"]) == ([], [], "")


def test_a_stateful_sets_pod_that_will_never_be_replaced_is_to_be_deleted(run, kube):
    broken = workload("StatefulSet", replicas=1, template=pod_spec({"image": "registry.test/missing:1"}))
    assert "delete that Pod" not in failure_naming(run, broken, "registry.test/missing:1")["msg"]
    mended = workload("StatefulSet", replicas=1)
    failure_naming(run, mended, "the Pod web-0 is of an earlier revision, and Kubernetes will not replace it by itself")
    kube("delete", "pod", "web-0")
    assert run.k8s(definition=mended, wait=True)["result"]["status"]["readyReplicas"] == 1
