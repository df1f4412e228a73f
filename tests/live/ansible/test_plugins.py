"""The lookups and the filter, on each release of ansible-core."""

import base64
import json
import shutil

import pytest
from support.harness import KUBECONFIG, RELEASES, Ansible
from support.objects import config_map


def evaluate(ansible, expressions, variables):
    """The value of each expression, and all that Ansible printed."""
    facts = {"set_fact": {name: "{{ " + expression + " }}" for name, expression in expressions.items()}}
    shown = {"debug": {"msg": "VALUES {{ [" + ", ".join(expressions) + "] | to_json | b64encode }} END"}}
    output = ansible.play([facts, shown], play={"vars": variables})
    values = json.loads(base64.b64decode(output.split("VALUES ")[1].split()[0]))
    return dict(zip(expressions, values, strict=True)), output


@pytest.fixture
def overlay(tmp_path):
    (tmp_path / "overlay").mkdir()
    (tmp_path / "overlay/kustomization.yaml").write_text("configMapGenerator: [{name: built, literals: [a=b]}]")
    return tmp_path / "overlay"


@pytest.mark.parametrize("release", RELEASES)
def test_lookups_and_the_filter(tmp_path, run, kube, namespace, overlay, release):
    kube.create(config_map("one", {"text": "{{ 7 * 7 }}"}, labels={"set": namespace}), config_map("two"))
    hashed = run.k8s(definition=config_map(data={"space": namespace}), append_hash=True)["result"]["metadata"]["name"]
    (tmp_path / "both.json").write_text(json.dumps([config_map("one"), config_map("two")]))
    read = "query('ferrokube.core.k8s', {})".format
    names = " | map(attribute='metadata.name') | list"
    found, _output = evaluate(
        Ansible(tmp_path, RELEASES[release]),
        {
            "named": read("kind='cm', namespace=space, name='one'") + "[0].data.text",
            "missing": read("kind='ConfigMap', namespace=space, resource_name='none'"),
            "unmatched": read("kind='ConfigMap', namespace=space, name='two', label_selector='set'"),
            "by_lists": read("kind='cm', label_selectors=['set'], field_selectors=['metadata.namespace=' ~ space]")
            + names,
            "labelled": read("kind='ConfigMap', label_selector='set=' ~ space") + names,
            "by_field": read("kind='ConfigMap', namespace=space, field_selector='metadata.name=two'") + names,
            "by_definition": read("kind='Secret', resource_definition=sought") + names,
            "by_file": read("src='both.json', namespace=space") + names,
            "major": read("cluster_info='version'") + "[0].kubernetes.major",
            "api_groups": read("cluster_info='api_groups'") + "[0]",
            "by_kustomize": "lookup('ferrokube.core.kustomize', 'overlay') | from_yaml",
            "by_kubectl": "lookup('ferrokube.core.kustomize', dir='overlay', binary_path='kubectl') | from_yaml",
            "hashed": "settings | ferrokube.core.k8s_config_resource_name",
        },
        {
            "space": namespace,
            "sought": config_map("two", namespace="{{ space }}"),
            "settings": config_map(data={"space": "{{ space }}"}),
        },
    )
    assert (found["named"], found["missing"], found["labelled"]) == ("{{ 7 * 7 }}", [], ["one"])
    assert (found["by_field"], found["by_definition"], found["by_file"]) == (["two"], ["two"], ["one", "two"])
    assert found["major"] == "1" and {"", "apps"} < set(found["api_groups"])
    assert found["by_kustomize"] == found["by_kubectl"] and found["by_kubectl"]["data"] == {"a": "b"}
    assert (found["unmatched"], found["by_lists"], found["hashed"]) == ([], ["one"], hashed)


def test_a_lookup_refuses_what_it_would_ignore(ansible):
    refused = {
        "'ferrokube.core.k8s', kind='Secret', namespce='shop'": "namespce found in lookup. Did you mean namespace?",
        "'ferrokube.core.k8s', 'shop', kind='Secret'": "takes no unnamed argument",
        "'ferrokube.core.kustomize', path='overlay'": "Unsupported options: path",
        "'ferrokube.core.kustomize', 'overlay', dir='other'": "not both",
        "'ferrokube.core.kustomize', ''": "dir must not be empty",
    }
    tasks = [{"debug": {"msg": "{{ query(" + call + ") }}"}, "ignore_errors": True} for call in refused]
    for output, cause in zip(ansible.play(tasks).split("\nTASK [")[1:], refused.values(), strict=True):
        assert cause in output


def test_kustomize_gets_its_flags_and_environment(ansible, tmp_path):
    (tmp_path / "kustomize").write_text('#!/bin/sh\nprintf "%s" "$* $WORD"\n')
    (tmp_path / "kustomize").chmod(0o755)
    build = "lookup('ferrokube.core.kustomize', opt_dirs=[playbook_dir], {})".format
    expressions = {
        "text": build("""environment='A=1 WORD="a b=c"'"""),
        "helm": build("enable_helm=true, environment=given"),
    }
    found = evaluate(ansible, expressions, {"given": {"WORD": 1}})[0]
    assert found == {"text": "build . a b=c", "helm": "build . --enable-helm 1"}


@pytest.mark.warns("is empty, so it counts as omitted")
def test_an_empty_option_that_widens_a_lookup_is_named(ansible, kube, namespace):
    kube.create(config_map("one", labels={"set": namespace}), config_map("two"))
    read = "query('ferrokube.core.k8s', kind='ConfigMap', {}) | map(attribute='metadata.name') | list".format
    expressions = {
        "selected": read("namespace='', resource_name='', label_selector='set=' ~ space, field_selector=''"),
        "defined": read("namespace=space, resource_name='', label_selector='', definition=sought"),
    }
    found, output = evaluate(ansible, expressions, {"space": namespace, "sought": config_map("two")})
    assert found == {"selected": ["one"], "defined": ["two"]}
    assert all(f"{option} is empty" in output for option in ("namespace", "label_selector", "field_selector"))


@pytest.fixture
def echo(tmp_path):
    """An expression for what a program that a lookup starts finds in its variables."""
    (tmp_path / "tools").mkdir()
    (tmp_path / "tools/kustomize").write_text('#!/bin/sh\nprintf "%s" "$A-$B-$C-$https_proxy"\n')
    (tmp_path / "tools/kustomize").chmod(0o755)
    return "lookup('ferrokube.core.kustomize', opt_dirs=[playbook_dir ~ '/tools'])"


def assert_task(*conditions, **keywords):
    return {"assert": {"that": list(conditions)}} | keywords


@pytest.mark.parametrize("release", RELEASES)
@pytest.mark.warns("A lookup runs without K8S_AUTH_CONTEXT", "reserved name")
def test_lookups_see_the_environment(tmp_path, echo, release):
    shutil.copy(KUBECONFIG, tmp_path / "config")
    (tmp_path / "main.tf").write_text("""
        variable "word" {}
        resource "kubernetes_namespace" "one" {
          metadata { name = var.word }
        }
    """)
    namespaces = "query('ferrokube.core.k8s', kind='Namespace', resource_name='default')"
    converted = "query('ferrokube.core.terraform', 'main.tf')[0].metadata.name"
    block = [
        assert_task(f"{echo} == 'play-block-task-'", environment={"C": "{{ 'task' }}", "https_proxy": "{{ omit }}"}),
        assert_task(f"{echo} == 'play-block-' ~ item ~ '-'", environment={"C": "{{ item }}"}, loop=["x", "y"]),
        assert_task(f"{echo} == 'play-block--'", vars={"environment": "production"}),
        # The lookup of a loop comes before its items, and one in an environment before that environment.
        assert_task("item == 'play-block--'", environment={"C": "{{ item }}"}, loop="{{ [" + echo + "] }}"),
        {"command": "printenv C", "environment": {"B": "task", "C": "{{ " + echo + " }}"}, "register": "own"},
    ]
    tasks = [
        {"block": block, "environment": "{{ of_block }}"},
        assert_task("own.stdout == 'play-block--'", f"{namespaces} | length == 1"),
        assert_task(f"{converted} == 'green'", environment={"TF_VAR_word": "{{ colour }}"}),
        assert_task(
            "true", environment={"K8S_AUTH_CONTEXT": "{{ item.metadata.name }}"}, loop="{{ " + namespaces + " }}"
        ),
    ]
    settings = {
        "environment": {"A": "play", "B": "play", "K8S_AUTH_KUBECONFIG": "{{ playbook_dir }}/config"},
        "vars": {"of_block": {"B": "{{ 'block' }}"}, "colour": "green"},
    }
    output = Ansible(tmp_path, RELEASES[release]).play(tasks, play=settings, KUBECONFIG=tmp_path / "none")
    assert output.count("A lookup runs without") == 1 and "without K8S_AUTH_CONTEXT" in output


@pytest.mark.warns("A lookup runs without KUBECONFIG")
def test_a_lookup_leaves_out_what_describes_a_managed_host(ansible, echo):
    version = "lookup('ferrokube.core.k8s', cluster_info='version').kubernetes.major == '1'"
    tasks = [assert_task(f"{echo} == 'a---'", version), assert_task(f"{echo} == 'a---theirs'", delegate_to="localhost")]
    environment = {"A": "a", "https_proxy": "theirs", "KUBECONFIG": "/only/on/the/host"}
    output = ansible.play(tasks, "-i", "elsewhere,", play={"hosts": "all", "environment": environment})
    assert "A lookup runs without KUBECONFIG" in output


def test_failures_name_their_cause(ansible):
    causes = {
        "query('ferrokube.core.k8s', namespace='default')": "no Kind specified",
        "query('ferrokube.core.k8s', kind='Nonesuch')": "Failed to find exact match for v1.Nonesuch",
        "query('ferrokube.core.k8s', kind='Secret', impersonate_user='nobody')": "403 Forbidden",
        "query('ferrokube.core.k8s', kind='Secret', resource_name='')": "Secret: resource_name is empty",
        "query('ferrokube.core.k8s', definition=dict(kind='Pod', metadata=dict(name='')))": "metadata.name is empty",
        "query('ferrokube.core.kustomize', dir='nowhere')": "kustomize command failed with exit code 1",
        "query('ferrokube.core.kustomize', environment='bare')": "environment must be a dictionary",
        "dict(kind='Pod', metadata=dict(name='web')) | ferrokube.core.k8s_config_resource_name": "Pod web: only a",
        "'text' | ferrokube.core.k8s_config_resource_name": "a dictionary with a metadata.name",
    }
    output = ansible.play([{"debug": {"msg": "{{ " + call + " }}"}, "ignore_errors": True} for call in causes])
    assert [cause for cause in causes.values() if cause not in output] == []


def test_a_lookup_is_compiled_once_for_a_run_and_does_without_code_that_is_cut_short(ansible, tmp_path):
    name = "lookup('ferrokube.core.k8s', kind='Namespace', resource_name='default').metadata.name"
    look_up = {"assert": {"that": f"{name} == 'default'"}}
    kept = f"{tmp_path}/local/*/ferrokube-code-*"
    tasks = [look_up, look_up, {"raw": f"ls {kept} >{tmp_path}/kept; truncate --size=1000 {kept}"}, look_up]
    ansible.play(tasks, ANSIBLE_LOCAL_TEMP=tmp_path / "local")
    assert len((tmp_path / "kept").read_text().splitlines()) == 2
