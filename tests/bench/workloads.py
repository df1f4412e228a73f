"""Each workload returns one figure for one contender: a collection, or for `wait_lag` kubectl in a task."""

import base64
import functools
import gzip
import json
import os
import subprocess
import threading
import time
from pathlib import Path

from surroundings import over_ssh, served
from timing import (
    KUBECTL,
    OURS,
    PEER,
    SCRATCH,
    TASKS,
    Json,
    application,
    applications,
    config_map,
    kubectl,
    new_namespace,
    timed,
    write_manifest,
)


def apply_task(contender: str, namespace: str, manifest: str, parallel: bool = False) -> Json:
    extra = {"parallel": 16} if parallel and contender != PEER else {}
    return {f"{contender}.k8s": {"namespace": namespace, "src": manifest, **extra}, "register": "r"}


def task(contender: str, play: Json | None = None, warm_up: int = 0) -> float:
    """The seconds of a task that finds its one object unchanged."""
    namespace = new_namespace()
    manifest = write_manifest([config_map("one")])
    kubectl("-n", namespace, "create", "-f", manifest)
    return (
        timed([apply_task(contender, namespace, manifest)] * (TASKS + warm_up), "r is not changed", play, warm_up)
        / TASKS
    )


def templated_task(contender: str) -> float:
    namespace = new_namespace()
    kubectl("-n", namespace, "create", "-f", write_manifest([config_map("one")]))
    options = {"namespace": namespace, "template": write_manifest([config_map("{{ which }}")])}
    step = {f"{contender}.k8s": options, "vars": {"which": "one"}, "register": "r"}
    return timed([step] * TASKS, "r is not changed") / TASKS


def task_over_ssh(contender: str) -> float:
    """The first task is not timed: it opens the connection, and leaves our binary on the host."""
    with over_ssh() as play:
        return task(contender, play, warm_up=1)


def small_chart(count: int = 20) -> Path:
    """The folder of a chart of `count` objects."""
    chart = SCRATCH / f"chart-{count}"
    objects = [item for index in range(count // 4) for item in application(f"{{{{ .Values.prefix }}}}-{index}")]
    (chart / "templates").mkdir(parents=True, exist_ok=True)
    (chart / "Chart.yaml").write_text(json.dumps({"apiVersion": "v2", "name": "shop", "version": "1.0.0"}))
    os.replace(write_manifest(objects), chart / "templates/all.yaml")
    return chart


def release(contender: str, source: Json | None = None) -> float:
    """An unchanged Helm release, by default from a folder. The task that installs it is not timed."""
    options = {"name": "shop", "namespace": new_namespace(), "values": {"prefix": "app"}}
    step = {f"{contender}.helm": options | (source or {"chart_ref": str(small_chart())}), "register": "r"}
    return timed([step] * (TASKS + 1), "r is not changed", warm_up=1) / TASKS


def drift_report() -> float:
    """An unchanged release of 100 objects, each of which is compared with its manifest."""
    return release(OURS, {"chart_ref": str(small_chart(100)), "drift": "report"})


def many_releases(count: int) -> str:
    """A namespace with `count` releases, each a copy of one whose stored form has some 40 kB, as a real chart's has."""
    namespace = new_namespace()
    padding = SCRATCH / "padding.json"
    padding.write_text(json.dumps({"prefix": "app", "padding": os.urandom(28_000).hex()}))
    install = ["helm", "install", "-n", namespace, "shop", str(small_chart()), f"--values={padding}"]
    subprocess.run(install, check=True, capture_output=True)
    stored = json.loads(kubectl("-n", namespace, "get", "secret", "sh.helm.release.v1.shop.v1", "--output=json"))
    original = json.loads(gzip.decompress(base64.b64decode(base64.b64decode(stored["data"]["release"]))))
    copies = []
    for name in (f"shop-{number}" for number in range(1, count)):
        packed = base64.b64encode(gzip.compress(json.dumps(original | {"name": name}).encode(), compresslevel=1))
        metadata = {"name": f"sh.helm.release.v1.{name}.v1", "labels": stored["metadata"]["labels"] | {"name": name}}
        copies.append(stored | {"metadata": metadata, "data": {"release": base64.b64encode(packed).decode()}})
    for start in range(0, len(copies), 500):
        kubectl("-n", namespace, "create", "-f", write_manifest(copies[start : start + 500]))
    return namespace


def moving_release(contender: str) -> float:
    """An unchanged release from a repository on loopback, with no version. Its index has 1,000 other entries."""
    site = SCRATCH / "site"
    subprocess.run(["helm", "package", small_chart(), "--destination", site], check=True, capture_output=True)
    entry = "  - {{apiVersion: v2, name: {0}, version: {1}, urls: [{0}-{1}.tgz]}}\n"
    charts = {"shop": 1} | {f"other-{number}": 50 for number in range(20)}
    index = "apiVersion: v1\nentries:\n"
    for name, count in charts.items():
        index += f"  {name}:\n" + "".join(entry.format(name, f"1.{minor}.0") for minor in range(count))
    (site / "index.yaml").write_text(index)
    with served(site) as url:
        return release(contender, {"chart_ref": "shop", "chart_repo_url": url})


def real_chart(folder: Path, installer: str, runs: int) -> list[list[float]]:
    """For each run, what an unchanged release costs us and kubernetes.core. FOLDER.yaml may hold its values."""
    # CRDs that an uninstall keeps still belong to the release of that name and namespace.
    name = namespace = folder.name
    file = folder.with_name(f"{name}.yaml")
    # kubernetes.core upgrades whenever it is given a file of values.
    values = f"{{{{ lookup('file', '{file}') | from_yaml }}}}" if file.exists() else {}
    options = {"name": name, "namespace": namespace, "chart_ref": str(folder), "disable_hook": True, "values": values}
    steps = {
        contender: {f"{contender}.helm": options | {"create_namespace": True}, "register": "r"}
        for contender in (OURS, PEER)
    }
    helm = ["helm", "--namespace", namespace]
    try:
        if installer == OURS:
            timed([steps[OURS]])
        else:
            flags = ["--no-hooks", "--create-namespace", *([f"--values={file}"] if file.exists() else [])]
            subprocess.run([*helm, "install", name, folder, *flags], check=True, capture_output=True)
        return [
            [timed([steps[contender]] * 4, "r.status.revision == '1'", warm_up=1) / 3 for contender in steps]
            for _run in range(runs)
        ]
    finally:
        subprocess.run([*helm, "uninstall", name, "--no-hooks", "--ignore-not-found"], check=True, capture_output=True)


def real_manifest(contender: str, path: Path, play: Json | None) -> list[float]:
    """The seconds of a task that creates the objects of a file, and of one that then finds them unchanged."""
    namespace = new_namespace()
    try:
        return [
            timed([apply_task(contender, namespace, str(path))], verdict, play) for verdict in ("r is changed", "true")
        ]
    finally:
        timed([{f"{OURS}.k8s": {"namespace": namespace, "src": str(path), "state": "absent", "wait": True}}])


def bulk(
    contender: str, count: int = 200, existing: bool = False, parallel: bool = False, play: Json | None = None
) -> float:
    """The seconds of one task that creates `count` objects, or with `existing` finds them unchanged."""
    namespace = new_namespace()
    manifest = write_manifest(applications(count))
    if existing:
        kubectl("-n", namespace, "create", "-f", manifest)
    # The controllers finish what earlier runs left them.
    time.sleep(count / 100)
    verdict = f"r.changed == {not existing} and r.result.results | length == {count}"
    return timed([apply_task(contender, namespace, manifest, parallel)], verdict, play)


@functools.cache
def filled_namespace(count: int) -> str:
    namespace = new_namespace()
    kubectl("-n", namespace, "create", "-f", write_manifest([config_map(f"c{index}") for index in range(count)]))
    return namespace


def listing(contender: str, count: int = 1000) -> float:
    """The seconds of a task that lists `count` ConfigMaps."""
    namespace = filled_namespace(count)
    step = {f"{contender}.k8s_info": {"kind": "ConfigMap", "namespace": namespace}, "register": "r"}
    return timed([step], f"r.resources | length >= {count}")


def wait_lag(contender: str) -> float:
    """How long a task runs on after the object that it waits for is gone."""
    namespace = new_namespace()
    held = config_map("held")
    held["metadata"]["finalizers"] = ["example.com/hold"]
    kubectl("-n", namespace, "create", "-f", write_manifest([held]))
    released_at = 0.0
    returned = SCRATCH / "returned"

    def remove_finalizer() -> None:
        nonlocal released_at
        kubectl("-n", namespace, "wait", "configmap/held", "--for=jsonpath={.metadata.deletionTimestamp}")
        time.sleep(2.5)
        kubectl("-n", namespace, "patch", "configmap/held", "-p", '{"metadata":{"finalizers":null}}')
        released_at = time.time()

    delete = {"kind": "ConfigMap", "name": "held", "namespace": namespace, "state": "absent", "wait": True}
    step = (
        {"command": f"kubectl -n {namespace} delete configmap held"}
        if contender == KUBECTL
        else {f"{contender}.k8s": delete}
    )
    stamp = [{"set_fact": {"at": "{{ now().timestamp() }}"}}, {"copy": {"content": "{{ at }} ", "dest": str(returned)}}]
    releaser = threading.Thread(target=remove_finalizer)
    releaser.start()
    timed([step, *stamp])
    releaser.join()
    return float(returned.read_text()) - released_at


def conversion(count: int = 1000) -> float:
    """A task that converts this many Terraform resources, each written out and each naming the one before."""
    folder = SCRATCH / "terraform"
    folder.mkdir(exist_ok=True)
    resource = """resource "kubernetes_service_v1" "s{index}" {{
      metadata {{
        name   = format("web-%d", {index})
        labels = {{ after = {before} }}
      }}
      spec {{
        selector = {{ app = "web" }}
        port {{ port = 80 }}
      }}
    }}"""
    earlier = ['"none"', *(f"kubernetes_service_v1.s{index}.metadata[0].name" for index in range(count - 1))]
    blocks = (resource.format(index=index, before=before) for index, before in enumerate(earlier))
    (folder / "main.tf").write_text("\n".join(blocks))
    step = {f"{OURS}.k8s_terraform": {"path": str(folder)}, "register": "r"}
    return timed([step], f"r.resources | length == {count}")


def peak_memory(module: str, **options: object) -> tuple[float, float]:
    """The megabytes of the module's peak resident memory, and of its reply."""
    collection = f"{os.environ['ANSIBLE_COLLECTIONS_PATH'].split(':')[0]}/ansible_collections/ferrokube/core"
    binary = f"{collection}/bin/linux-{os.uname().machine}/ferrokube"
    (SCRATCH / "args").write_text(json.dumps(options | {"_ferrokube_module": module}))
    # A child's peak includes that of whatever forked it, so a small shell stands between.
    script = f'"{binary}" "{SCRATCH}/args" >"{SCRATCH}/reply"; true'
    usage = "resource.getrusage(resource.RUSAGE_CHILDREN)"
    measure = f"import os, resource; os.system({script!r}); print({usage}.ru_maxrss)"
    peak = int(subprocess.check_output(["python", "-I", "-S", "-c", measure]))
    reply = (SCRATCH / "reply").read_bytes()
    if json.loads(reply).get("failed"):
        raise SystemExit(reply[:2000])
    return peak * 1024 / 1e6, len(reply) / 1e6


def peak_memory_of_resident(forks: int = 40) -> float:
    """The megabytes of the peak resident memory of the process that keeps a run's connections."""
    read = {"kind": "ConfigMap", "namespace": filled_namespace(1000)}
    peak = SCRATCH / "peak"
    # The brackets keep the pattern from matching this command itself.
    note_peak = f"grep VmHWM /proc/$(pgrep -f -- '[-]-keep-connections {Path.home()}')/status >{peak}"
    tasks: list[Json] = [{f"{OURS}.k8s_info": read, "no_log": True}, {"raw": note_peak, "run_once": True}]
    hosts = ",".join(f"host-{number}" for number in range(forks))
    timed(tasks, play={"hosts": "all", "connection": "local"}, inventory=hosts, forks=forks)
    return int(peak.read_text().split()[1]) * 1024 / 1e6
