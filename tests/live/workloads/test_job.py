"""k8s_job: what is run, what is replaced, and what comes back."""

import json

import pytest
from support.harness import eventually
from support.objects import UNSCHEDULED, config_map, job, pod_spec, secret


def running(script, **spec):
    return job(container={"command": ["sh", "-c", script]}, **{"backoffLimit": 0} | spec)


def with_pod(definition, **pod_fields):
    definition["spec"]["template"]["spec"] |= pod_fields
    return definition


def cron_job(script="true", **spec):
    template = {"metadata": {"labels": {"tier": "batch"}}, "spec": running(script)["spec"]}
    spec = {"schedule": "0 0 1 1 *", "suspend": True, "jobTemplate": template} | spec
    return {"apiVersion": "batch/v1", "kind": "CronJob", "metadata": {"name": "backup"}, "spec": spec}


def ended_job(kube):
    """A Job that has completed without a Pod."""
    kube.create(job(completions=0))
    kube("wait", "--for=condition=Complete", "job/task")
    return kube.get("job", "task")["metadata"]["uid"]


@pytest.mark.node
def test_each_run_replaces_the_last_and_gives_its_own_log(run, kube):
    first = run.k8s_job(definition=running("echo applied 3; hostname"))
    assert (first["changed"], first["rc"], first["name"]) == (True, 0, "task")
    assert first["log"] == f"applied 3\n{first['pod']}\n" and first["log_lines"] == ["applied 3", first["pod"]]
    assert first["result"]["status"]["succeeded"] == 1

    failed = run.k8s_job(definition=running("echo no database; exit 4"), fails=True)
    assert (failed["changed"], failed["rc"], failed["log"]) == (True, 4, "no database\n")
    assert "exit code 4; last log lines: no database" in failed["msg"] and "BackoffLimitExceeded" in failed["msg"]
    assert failed["diagnosis"]["pods"][0]["name"] == failed["pod"] != first["pod"]
    eventually(lambda: kube.names("pods") == [failed["pod"]])


@pytest.mark.node
@pytest.mark.warns("its log may lack lines")
def test_the_log_outlives_a_pod_that_the_cluster_deletes(run, background):
    def named(name, definition):
        return definition | {"metadata": {"name": name}}

    cleaned = background(run.k8s_job, definition=named("cleaned", running("echo done", ttlSecondsAfterFinished=0)))
    restarting = with_pod(named("restarting", running("echo again; exit 5")), restartPolicy="OnFailure")
    restarted = background(run.k8s_job, definition=restarting, fails=True)
    late = run.k8s_job(definition=running("echo begun; sleep 600", activeDeadlineSeconds=15), fails=True)
    assert late["log"] == "begun\n" and "DeadlineExceeded" in late["msg"]
    assert (cleaned.result()["rc"], cleaned.result()["log"]) == (0, "done\n")
    assert (restarted.result()["rc"], restarted.result()["log"]) == (5, "again\n")


@pytest.mark.node
def test_the_log_is_that_of_the_container_that_failed_or_else_of_the_one_named(run, background):
    def container(name, script):
        return pod_spec({"name": name, "command": ["sh", "-c", script]})["containers"][0]

    two = with_pod(job("two"), containers=[container("first", "echo one"), container("second", "echo two")])
    named = background(run.k8s_job, definition=two, container="second")
    broken = with_pod(running("echo main"), initContainers=[container("setup", "echo no volume; exit 7")])
    reply = run.k8s_job(definition=broken, fails=True)
    assert (reply["rc"], reply["log"]) == (7, "no volume\n")
    assert named.result()["log"] == "two\n"


@pytest.mark.node
def test_a_cron_jobs_job_is_kubectls(run, kube):
    kube.create(cron_job("echo saved"))
    reply = run.k8s_job(from_cronjob="backup")
    assert (reply["name"], reply["log"]) == ("backup-manual", "saved\n")
    witness = json.loads(kube("create", "job", "backup-manual", "--from=cronjob/backup", "--dry-run=client", "-ojson"))
    ours = reply["result"]["metadata"]
    assert ours["labels"] == witness["metadata"]["labels"]
    assert ours["annotations"].items() >= witness["metadata"]["annotations"].items()
    assert ours["ownerReferences"][0].items() <= witness["metadata"]["ownerReferences"][0].items()


@pytest.mark.node
def test_the_latest_line_is_shown_and_no_secret_is(ansible, kube, tmp_path):
    kube.create(secret("db", PASSWORD="walnut-harbour"))
    definition = running('echo "step one with $PASSWORD"; sleep 6; echo "refused $PASSWORD"; exit 1')
    definition["spec"]["template"]["spec"]["containers"][0]["envFrom"] = [{"secretRef": {"name": "db"}}]
    (tmp_path / "job.j2").write_text(json.dumps(definition | {"metadata": {"name": "{{ 'migrate' }}"}}))
    task = {"ferrokube.core.k8s_job": {"namespace": kube.namespace, "template": "job.j2"}}
    check = {"assert": {"that": "ran.log_lines[1] | length == 22", "quiet": True}}
    output = ansible.play([task | {"register": "ran", "ignore_errors": True}, check])
    assert f"... Job {kube.namespace}/migrate: step one with ********" in output
    assert "refused ********" in output and "walnut" not in output


def test_a_job_that_is_running_is_never_replaced(run, kube):
    waiting = with_pod(job(), **UNSCHEDULED)
    late = run.k8s_job(definition=waiting, wait_timeout=1, fails=True)
    assert late["changed"] and "the Job runs on" in late["msg"] and "rc" not in late
    for check in (False, True):
        refused = run.k8s_job(definition=waiting, check=check, fails=True)
        assert "is still running" in refused["msg"] and not refused["changed"]
    assert kube.get("job", "task")["metadata"]["uid"] == late["result"]["metadata"]["uid"]


def test_a_job_that_is_deleted_ends_the_wait(run, kube, background):
    waiting = background(run.k8s_job, definition=job(suspend=True), fails=True)
    eventually(lambda: kube.get("job", "task"))
    kube("delete", "job", "task")
    assert "deleted before it was seen to end" in waiting.result()["msg"]


def test_check_mode_and_a_faulty_job_leave_the_old_one(run, kube):
    uid = ended_job(kube)
    foreseen = run.k8s_job(definition=running("echo new"), check=True, diff=True)
    assert (foreseen["changed"], foreseen["rc"], foreseen["log"]) == (True, 0, "")
    assert "echo new" in foreseen["diff"]["after"]
    for options, cause in [
        ({"definition": with_pod(job(), restartPolicy="Always")}, "the new object is invalid"),
        ({"definition": job(backofLimit=1)}, "did you mean backoffLimit?"),
        ({"definition": job(), "container": "other"}, "has no container other"),
        ({"definition": [job(), config_map()]}, "holds 2 objects"),
        ({"definition": config_map()}, "is no Job"),
        ({"from_cronjob": "task"}, "does not exist"),
        ({"definition": job(), "namespace": ""}, "namespace is empty"),
        ({}, "one of the following is required"),
    ]:
        refused = run.k8s_job(**options, fails=True)
        assert cause in refused["msg"] and not refused["changed"]
    assert kube.get("job", "task")["metadata"]["uid"] == uid


def test_without_a_wait_the_job_is_only_started(run, kube):
    reply = run.k8s_job(definition=job(suspend=True) | {"metadata": {"generateName": "once-"}}, wait=False)
    assert kube.names("jobs") == [reply["name"]] and not {"rc", "log"} & reply.keys()


def test_a_cron_job_that_allows_one_job_at_a_time_gets_no_second(run, kube):
    kube.create(cron_job(concurrencyPolicy="Forbid"))
    active = {"name": "scheduled", "namespace": kube.namespace}
    kube.create(job("scheduled", suspend=True))
    active["uid"] = kube.get("job", "scheduled")["metadata"]["uid"]
    kube.patch("cronjob", "backup", {"status": {"active": [active]}}, "--subresource=status")
    assert "its Job scheduled is running" in run.k8s_job(from_cronjob="backup", fails=True)["msg"]
    assert kube.names("jobs") == ["scheduled"]


def test_of_two_runs_that_race_only_one_has_the_job(run, kube, proxy):
    ended_job(kube)

    def lose_the_race(exchange):
        kube.create(job(suspend=True))
        exchange.forward()

    proxy.on(lambda request: request.command == "POST" and "dryRun" not in request.path, lose_the_race, times=1)
    assert "another run has just taken its name" in run.k8s_job(definition=job(), fails=True, **proxy.options)["msg"]
    assert kube.get("job", "task")["spec"]["suspend"]


def test_a_preview_runs_the_job_of_a_cron_job_that_is_yet_to_come(preview, kube):
    elsewhere = {"namespace": f"{kube.namespace}-new"}
    preview.k8s(kind="Namespace", name=elsewhere["namespace"])
    preview.k8s(definition=cron_job(), **elsewhere)
    assert all(preview.k8s_job(from_cronjob="backup", **elsewhere)["changed"] for _run in range(2))
