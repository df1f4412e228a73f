"""Folders and lists as src, and misspelt fields."""

import json
import shutil
from pathlib import Path

import pytest
from support.harness import eventually
from support.objects import config_map, custom_kind, workload

NO_CLUSTER = {"env": {"KUBECONFIG": "/dev/null"}}


def names(reply):
    return [entry["result"]["metadata"]["name"] for entry in reply["result"]["results"]]


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "my app" / "nested").mkdir(parents=True)
    for file in ("b.yml", "a.json", "c.yaml", ".hidden.yaml", "notes.txt", "nested/d.yaml"):
        (tmp_path / "my app" / file).write_text(json.dumps(config_map(Path(file).name.strip(".")[0])))
    return tmp_path / "my app"


def test_a_folder_and_a_list(run, kube, folder):
    assert names(run.k8s(src=folder, check=True)) == ["a", "b", "c"]
    assert names(run.k8s(src=[folder / "nested", folder / "b.yml"], check=True)) == ["d", "b"]
    (folder / "z.yaml").write_text("a: [")
    assert "z.yaml: line" in run.k8s(src=folder, fails=True)["msg"] and kube.names("configmaps") == []


@pytest.mark.parametrize("program", ["kustomize", "kubectl"])
def test_a_kustomization(run, folder, tmp_path, program):
    only = {"src": folder, "env": {"PATH": tmp_path}}
    (folder / "kustomization.yaml").write_text("namePrefix: x-\nresources: [a.json, c.yaml]")
    assert "neither kustomize nor kubectl" in run.k8s(**only, fails=True)["msg"]
    (tmp_path / program).symlink_to(shutil.which(program))
    assert names(run.k8s(**only)) == ["x-a", "x-c"]
    (folder / "a.json").unlink()
    assert "a.json" in run.k8s(**only, fails=True)["msg"]


def test_a_folder_without_a_manifest_is_refused(run, tmp_path):
    (tmp_path / "manifests/deeper").mkdir(parents=True)
    assert "manifests holds no .yaml, .yml or .json file" in run.k8s(src=tmp_path / "manifests", fails=True)["msg"]


def test_built_in_kinds_are_validated_with_no_cluster(run):
    reply = run.k8s(definition=workload(replicsa=1), validate={"fail_on_error": True}, fails=True, **NO_CLUSTER)
    assert "spec.replicsa: unknown field; did you mean replicas?" in reply["msg"]
    only = {"fail_on_error": True, "only": True}
    assert run.k8s(definition=workload(replicas="1"), validate=only, **NO_CLUSTER) == {"changed": False, "result": {}}


def test_custom_resources_are_validated_against_the_clusters_schema(run, kube):
    fields = {"size": {"type": "integer", "minimum": 1}, "colour": {"type": "string", "enum": ["red"]}}
    definition, widget = custom_kind(kube.namespace, spec_schema={"type": "object", "properties": fields})
    strict = {"definition": widget(szie=1, size=0, colour="blue"), "validate": {"fail_on_error": True}, "fails": True}
    with_its_definition = run.k8s(**strict | {"definition": [definition, strict["definition"]]})["msg"]
    run.k8s(definition=definition, wait_ready=True)
    assert run.k8s(**strict)["msg"] == with_its_definition
    assert all(part in with_its_definition for part in ("did you mean size?", "less than the minimum", "not one of"))
    # This account may not read the definition, so the schema comes from the OpenAPI document.
    eventually(lambda: kube.namespace in kube("get", "--raw=/openapi/v3"))
    assert run.k8s(**strict, **kube.account("nobody", []))["msg"] == with_its_definition


def test_recursive_takes_a_tree_in_kubectls_order(run, kube, tmp_path):
    def save(path):
        path = tmp_path / path
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(config_map(path.stem)))

    for path in ["tree/b/c/third.json", "tree/b/b-second.yml", "tree/a-first.yaml", "tree/c-fourth.yaml"]:
        save(path)
    for path in ["tree/.github/hidden.yml", "tree/b/notes.txt", "linked/fifth.yaml"]:
        save(path)
    (tmp_path / "tree/d").symlink_to("../linked")
    (tmp_path / "tree/.#lock").symlink_to("nowhere")
    tree = {"src": tmp_path / "tree", "recursive": True}
    in_order = ["a-first", "b-second", "third", "c-fourth", "fifth"]
    assert names(run.k8s(**tree)) == in_order

    save("tree/a-new.yaml")
    (tmp_path / "tree/b/up").symlink_to("..")
    assert "loop" in run.k8s(**tree, fails=True)["msg"]
    (tmp_path / "tree/b/up").unlink()
    (tmp_path / "tree/b/c/kustomization.yaml").write_text("resources: []")
    assert "b/c holds a kustomization" in run.k8s(**tree, fails=True)["msg"]
    assert "the task has no src" in run.k8s(definition=config_map(), recursive=True, fails=True)["msg"]
    assert kube.names("cm") == sorted(in_order)
