"""Values reach a chart as they would from helm's own flags."""

import json
import random

import pytest
import yaml
from support.charts import config_map_template, script, write
from support.harness import CLUSTER, KUBECONFIG

FLAGS = {"raw": "--set", "string": "--set-string", "json": "--set-json"}
SCALARS = """\
words: [y, n, Y, yes, "no", ~, 2001-12-14, "1", 1:30, =, 1.2.3, e3, +]
numbers: [010, 089, 0x1F, 1_000, 12e03, 1.5e3, .5, -0, 1.0, 9007199254740993, 10000000]
base: &base {a: 1, b: {c: 2}}
merged: {<<: *base, a: 3}
kind: same
kind: same
"""


@pytest.fixture
def echo(helm):
    """A chart that shows its values, and the types that it sees."""
    shown = config_map_template("echo", values="toJson .Values", types='printf "%#v" .Values')
    return helm.chart({"templates/settings.yaml": shown, "values.yaml": "greeting: hello\nkept: 1"}, name="echo")


def echoed(rendered):
    return yaml.safe_load(rendered)["data"]


def random_entry(rng):
    kind = rng.choice(list(FLAGS))
    paths = ["top", "map.a", r"map.b\.c", "map.deep.er", "list[1]", "list[3]", "maps[0].a", "maps[1].b", "grid[1][2]"]
    if kind == "json":
        values = ['{"a": [1, null]}', "7", '"x,y"', "null", "1.5"]
    else:
        values = ["7", "-3", "007", "1.5", "TRUE", "Null", "a=b", r"x\,y", "{1,b}", "{}", "[]", "10000000", "ü"]
    return kind, ",".join(f"{rng.choice(paths)}={rng.choice(values)}" for _assignment in range(rng.randint(1, 3)))


def test_entries_agree_with_helm(helm, echo):
    file = write(helm.home, {"values.yaml": "list: [a, b, c]\nmap: {a: 1, z: 2}\nmaps: [{z: 1}]"}) / "values.yaml"
    for seed in range(12):
        rng = random.Random(seed)
        entries = [random_entry(rng) for _entry in range(4)]
        options = [{"value": f"'{text}'" if kind == "raw" else text, "value_type": kind} for kind, text in entries]
        ours = helm.module("helm_template", chart_ref=echo, values_files=[file], set_values=options)["stdout"]
        theirs = helm("template", echo, "--values", file, *(f"{FLAGS[kind]}={text}" for kind, text in entries))
        assert echoed(ours) == echoed(theirs), entries


def test_a_file_of_which_helm_would_drop_a_part_is_refused(helm, echo):
    texts = {
        "a: 1\na: hunter2\n": "line 2: the key a is repeated with another value",
        "password: &hunter2\n": "line 1: a value begins with &",
        "password: !hunter2\n": "line 1: a value begins with !",
    }
    if helm.version == 3:
        texts["a: 1\n---\nb: hunter2\n"] = "Helm 3 would read only the first of its 2 documents"
    for text, cause in texts.items():
        file = write(helm.home, {"own.yaml": text}) / "own.yaml"
        message = helm.module("helm_template", chart_ref=echo, values_files=[file], fails=True)["msg"]
        assert f"own.yaml: {cause}" in message and "hunter2" not in message


def test_files_are_read_as_helm_reads_them(helm, echo):
    texts = {
        "scalars": SCALARS,
        "two": "base: {b: {d: 4}}\ngreeting: null\n" + ("---\nsecond: document\n" if helm.version == 4 else ""),
        "empty": "# None.",
        "for-helm-alone": "odd: [?a]\nbreak: a\x85\nkept: null\n",
    }
    files = [write(helm.home, texts) / name for name in texts]
    theirs = echoed(helm("template", echo, *(f"--values={file}" for file in files)))
    assert echoed(helm.module("helm_template", chart_ref=echo, values_files=files)["stdout"]) == theirs
    files[0].write_text(SCALARS.replace("\n", "\r\n\r\n"), encoding="utf-16")
    assert echoed(helm.module("helm_template", chart_ref=echo, values_files=files)["stdout"]) == theirs


def test_text_stays_text(helm, echo):
    texts = {"face": "😀", "breaks": "a\x85b\u2028c\x7f\n", "short": "y", "float": "1e3", "flag": "--debug"}
    motd = write(helm.home, {"motd": "one\ntwo\n"}) / "motd"
    entries = [{"value": "home=$NOT_SET"}, {"value": f"motd={motd}", "value_type": "file"}]
    reply = helm.module("helm_template", chart_ref=echo, values=texts, set_values=entries)
    expected = texts | {"home": "$NOT_SET", "motd": "one\ntwo\n", "greeting": "hello", "kept": 1}
    assert json.loads(echoed(reply["stdout"])["values"]) == expected


def test_a_variable_that_is_set_is_refused_with_both_ways_out(helm, echo):
    for entry in [{"value": "pin=$PIN"}, {"value": "pin=a${PIN}", "value_type": "string"}]:
        message = helm.deploy(echo, set_values=[entry], env={"PIN": "hunter2"}, fails=True)["msg"]
        assert "lookup('env', 'PIN')" in message and "in values" in message and "hunter2" not in message
        assert helm.calls() == []


def test_a_file_that_ends_within_a_block_is_read_by_the_version_and_settles_under_both(helm, kube):
    chart = helm.chart()
    file = write(helm.home, {"own.yaml": "greeting: |\n  last line"}) / "own.yaml"
    helm.other("install", "web", chart, "--values", file)
    assert not helm.deploy(chart, values_files=[file])["changed"] and helm.calls() == []
    helm.deploy(chart, values_files=[file], upgrade="always")
    assert kube.get("configmap", "web")["data"]["greeting"] == {3: "last line", 4: "last line\n"}[helm.version]


def test_values_come_from_a_url_and_from_a_plugin(helm, echo, charts):
    write(charts.site, {"values.yaml": "first: url\nsecond: url"})
    plugin = {"name": "vault", "version": "1.0.0", "downloaders": [{"command": "get", "protocols": ["vault"]}]}
    folder = write(helm.home / "vault", {"plugin.yaml": plugin, "get": "#!/bin/sh\necho 'second: plugin'\n"})
    (folder / "get").chmod(0o755)
    helm("plugin", "install", folder)
    files = [f"{charts.url}/open/values.yaml", "vault://a,b"]
    entry = {"value": "text=vault://c", "value_type": "file"}
    reply = helm.module("helm_template", chart_ref=echo, values_files=files, set_values=[entry])
    expected = {"first": "url", "second": "plugin", "text": "second: plugin\n"}
    assert json.loads(echoed(reply["stdout"])["values"]).items() >= expected.items()


def test_a_plugin_works_on_the_cluster_and_the_namespace_of_the_task(helm, kube):
    plugin = {"name": "here", "version": "1.0.0", "downloaders": [{"command": "get", "protocols": ["here"]}]}
    read = 'kubectl --context "$HELM_KUBECONTEXT" -n "$HELM_NAMESPACE" get configmap own -ojsonpath={.data.values}'
    script(write(helm.home / "here", {"plugin.yaml": plugin}) / "get", read)
    helm("plugin", "install", helm.home / "here")
    kube("create", "configmap", "own", "--from-literal=values=greeting: from-here")
    helm.deploy(
        helm.chart(), values_files=["here://own"], kubeconfig=KUBECONFIG, env={"KUBECONFIG": helm.home / "none"}
    )
    assert kube.get("configmap", "web")["data"]["greeting"] == "from-here"


def test_a_vaulted_file_is_opened_wherever_one_is_taken(helm, ansible, kube):
    helm(
        "package",
        helm.chart({"templates/more.yaml": config_map_template("more", a=".Values.a")}),
        "--destination",
        helm.home,
    )
    files = {
        "values.yaml": "greeting: from-the-vault",
        "my phrase": "hunter2",
        "ca.crt": (CLUSTER / "ca.crt").read_text(),
    }
    write(helm.home, files | {"key": "password"})
    ansible.run("ansible-vault", "encrypt", "--vault-password-file=key", *files, "web-1.0.0.tgz")
    entries = [{"value": "a=my phrase", "value_type": "file"}]
    release = {
        "chart_ref": "./web-1.0.0.tgz",
        "values_files": "values.yaml",
        "set_values": entries,
        "ca_cert": "ca.crt",
    }
    defaults = {"group/ferrokube.core.helm": {"name": "web", "namespace": kube.namespace}}
    tasks = [{"ferrokube.core.helm": release, "module_defaults": defaults}]
    assert "+  greeting: from-the-vault" in ansible.play(tasks, "--vault-password-file=key", "--diff", **helm.env)
    assert kube.get("configmap", "more")["data"] == {"a": "hunter2"}
    # On a managed host nobody opens it.
    entries[0]["value"] = f"a={helm.home}/my phrase"
    assert "my phrase is vaulted" in helm.deploy(helm.chart(), set_values=entries, fails=True)["msg"]
