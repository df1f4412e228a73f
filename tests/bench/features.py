"""One task for each module and plugin, so that none stays slow for want of being measured."""

import functools
import json
import subprocess
from collections.abc import Callable
from typing import NamedTuple

from timing import SCRATCH, Json, application, config_map, kubectl, new_namespace, timed, write_manifest

GROUP = "bench.example.com"
WEB = {"api_version": "apps/v1", "kind": "Deployment", "name": "web"}
GADGET = {"apiVersion": f"{GROUP}/v1", "kind": "Gadget", "metadata": {"name": "one"}, "spec": {"size": 1}}
ITEMS = [config_map(f"item-{index}") for index in range(30)]
NOW = "at-{{ now().timestamp() }}"
# Most public charts look a Secret up, so that a generated password is kept.
KEPT_PASSWORD = """\
{{- $old := lookup "v1" "Secret" .Release.Namespace .Release.Name }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ .Release.Name }}
data:
  password: {{ dig "data" "password" (randAlphaNum 16 | b64enc) $old }}
"""

# Given a collection's name, the task to time.
MakeTask = Callable[[str], Json]


class Feature(NamedTuple):
    task: MakeTask
    expect: str = "r is not changed"
    repeats: int = 8
    needs_node: bool = False

    def seconds(self, contender: str, play: Json | None = None) -> float:
        """One task's share of a play that repeats it. The first opens the connection, and is counted."""
        return timed([self.task(contender) | {"register": "r"}] * self.repeats, self.expect, play) / self.repeats


@functools.cache
def _namespace() -> str:
    """Holds all that the tasks read."""
    name = new_namespace()
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    spec = {
        "group": GROUP,
        "scope": "Namespaced",
        "names": {"kind": "Gadget", "plural": "gadgets"},
        "versions": [{"name": "v1", "served": True, "storage": True, "schema": schema}],
    }
    crd = {"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "spec": spec}
    kubectl("apply", "-f", write_manifest([crd | {"metadata": {"name": f"gadgets.{GROUP}"}}]))
    kubectl("wait", "--for=condition=Established", f"crd/gadgets.{GROUP}")
    kubectl("-n", name, "create", "-f", write_manifest([*application("web"), GADGET, *ITEMS]))
    return name


@functools.cache
def _pod() -> str:
    """The name of a running Pod that has logged 20,000 lines, and has a file of 20 MB."""
    command = "seq 20000; head -c 20000000 /dev/urandom >/tmp/large; touch /tmp/ready; exec sleep 36000"
    kubectl("-n", _namespace(), "run", "box", "--image=registry.test/app:1", "--", "sh", "-c", command)
    kubectl("-n", _namespace(), "wait", "--for=condition=Ready", "pod/box", "--timeout=120s")
    kubectl("-n", _namespace(), "exec", "box", "--", "sh", "-c", "until [ -e /tmp/ready ]; do sleep 1; done")
    return "box"


@functools.cache
def _chart(*, reads_cluster: bool) -> str:
    """The folder of a chart of 60 objects."""
    folder = SCRATCH / f"features-chart-{reads_cluster}"
    (folder / "templates").mkdir(parents=True)
    (folder / "Chart.yaml").write_text(json.dumps({"apiVersion": "v2", "name": "shop", "version": "1.0.0"}))
    objects = [item for index in range(15) for item in application(f"{{{{ .Release.Name }}}}-{index}")]
    (folder / "templates/all.yaml").write_text("\n---\n".join(json.dumps(item, indent=1) for item in objects))
    if reads_cluster:
        (folder / "templates/login.yaml").write_text(KEPT_PASSWORD)
    return str(folder)


@functools.cache
def _release(contender: str, purpose: str, reads_cluster: bool, by_helm: bool) -> Json:
    """The options of a release that is installed already, by the contender unless `by_helm`."""
    name = f"{purpose}-{contender.split('.')[0]}"
    options = {"name": name, "chart_ref": _chart(reads_cluster=reads_cluster), "release_namespace": _namespace()}
    if by_helm:
        subprocess.run(
            ["helm", "install", "-n", _namespace(), name, options["chart_ref"]], check=True, capture_output=True
        )
    else:
        timed([{f"{contender}.helm": options}])
    return options


def _helm(purpose: str, reads_cluster: bool = False, by_helm: bool = False, **more: object) -> MakeTask:
    return lambda contender: {f"{contender}.helm": _release(contender, purpose, reads_cluster, by_helm) | more}


def _helm_info(contender: str) -> Json:
    name = _release(contender, "plain", False, False)["name"]
    return {f"{contender}.helm_info": {"name": name, "release_namespace": _namespace()}}


def _module(module: str, /, **options: object) -> MakeTask:
    return lambda contender: {f"{contender}.{module}": {"namespace": _namespace(), **options}}


def _in_pod(module: str, option: str = "pod", /, **options: object) -> MakeTask:
    return lambda contender: {f"{contender}.{module}": {"namespace": _namespace(), option: _pod(), **options}}


def _loop(contender: str) -> Json:
    return _module("k8s", definition="{{ item }}")(contender) | {"loop": ITEMS, "no_log": True}


def _lookup(contender: str) -> Json:
    call = f"lookup('{contender}.k8s', kind='ConfigMap', namespace='{_namespace()}', resource_name='web')"
    return {"debug": {"msg": f"{{{{ {call}.metadata.name }}}}"}}


def _over_connection(contender: str) -> Json:
    target = {"ansible_kubectl_namespace": _namespace(), "ansible_kubectl_pod": _pod()}
    return {"raw": "echo hello", "vars": {"ansible_connection": f"{contender}.kubectl", **target}}


FEATURES = {
    "update": Feature(
        _module("k8s", kind="ConfigMap", name="web", definition={"metadata": {"annotations": {"stamp": NOW}}}),
        "r is changed",
    ),
    "custom": Feature(_module("k8s", definition=GADGET)),
    "server-side": Feature(
        _module("k8s", definition=config_map("applied"), apply=True, server_side_apply={"field_manager": "bench"})
    ),
    "absent": Feature(_module("k8s", kind="ConfigMap", name="gone", state="absent")),
    "waited": Feature(_module("k8s", definition=application("web")[3], wait=True)),
    "loop-of-30": Feature(_loop, repeats=1),
    "info": Feature(_module("k8s_info", **WEB), "r.resources | length == 1"),
    "info-short": Feature(_module("k8s_info", kind="Deployment", name="web"), "r.resources | length == 1"),
    "lookup": Feature(_lookup, "r.msg == 'web'"),
    "service": Feature(
        _module("k8s_service", name="web", ports=[{"port": 80}], selector={"app": "web"}, type="ClusterIP")
    ),
    "scale": Feature(_module("k8s_scale", replicas=0, **WEB)),
    "json-patch": Feature(
        _module("k8s_json_patch", patch=[{"op": "replace", "path": "/spec/replicas", "value": 0}], **WEB)
    ),
    "cluster-info": Feature(lambda contender: {f"{contender}.k8s_cluster_info": {}}, "'v1' in r.apis", repeats=4),
    "helm-unchanged": Feature(_helm("plain"), repeats=4),
    "helm-lookup": Feature(_helm("reading", reads_cluster=True), repeats=4),
    "helm-by-hand": Feature(_helm("manual", by_helm=True), repeats=4),
    "helm-upgrade": Feature(_helm("moving", values={"stamp": NOW}), "r is changed", repeats=2),
    "helm-info": Feature(_helm_info, "r.status.revision | int >= 1", repeats=4),
    "helm-template": Feature(
        lambda contender: {f"{contender}.helm_template": {"chart_ref": _chart(reads_cluster=False)}},
        "'web' in r.stdout",
        repeats=4,
    ),
    "exec": Feature(_in_pod("k8s_exec", command="echo hello"), "'hello' in r.stdout", needs_node=True),
    "log": Feature(_in_pod("k8s_log", "name"), "r.log_lines | length >= 20000", repeats=4, needs_node=True),
    "cp-small": Feature(
        _in_pod("k8s_cp", content=NOW, remote_path="/tmp/small"), "r is changed", repeats=4, needs_node=True
    ),
    "cp-20-mb": Feature(
        _in_pod("k8s_cp", state="from_pod", remote_path="/tmp/large", local_path=f"{SCRATCH}/{NOW}"),
        "r is changed",
        repeats=2,
        needs_node=True,
    ),
    "connection": Feature(_over_connection, "'hello' in r.stdout", needs_node=True),
}
