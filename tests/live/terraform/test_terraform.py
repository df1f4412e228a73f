"""k8s_terraform and the lookup, and their objects against those that OpenTofu made."""

import json
import os
import runpy

import pytest
import yaml
from support.harness import PROJECT, needs_kubernetes

stored = runpy.run_path(str(PROJECT / "tests/terraform/stored.py"))
RECORDED = [case for case in stored["CASES"] if (case / "recorded.json").exists()]
HELM = PROJECT / ".cache/helm-4/bin/helm"

pytestmark = pytest.mark.warns("belongs to another provider")
CONFIGURATION = """
variable "greeting" { default = "hello" }
variable "token" {
  default   = "first-token"
  sensitive = true
}
resource "kubernetes_config_map_v1" "public" {
  metadata { name = "public" }
  data = { greeting = var.greeting }
}
resource "kubernetes_config_map_v1" "private" {
  metadata { name = "private" }
  data = { header = "Bearer ${var.token}" }
}
resource "random_id" "other" {}
"""


@pytest.fixture
def infra(tmp_path):
    (tmp_path / "infra").mkdir()
    (tmp_path / "infra/main.tf").write_text(CONFIGURATION)
    return tmp_path / "infra"


@pytest.fixture
def convert(run):
    return lambda path, **options: run.k8s_terraform(path=path, namespace=None, **options)


@pytest.mark.parametrize("case", RECORDED, ids=lambda case: case.name)
@pytest.mark.warns("does not send", "is left out", "the provider (reads|sends) only", "deprecated in v1")
@pytest.mark.warns("from the state")
def test_objects_and_releases_are_those_that_opentofu_made(run, convert, case):
    needs_kubernetes(34, "the recorded set of fields and defaults")

    def module(name, **options):
        if name == "k8s":
            return run.k8s(**options, namespace=None)
        return run.call(name, namespace=options.pop("release_namespace"), binary_path=HELM, **options)

    def make():
        made = [module("k8s", definition=objects), *(module("helm", **release) for release in releases)]
        return any(result["changed"] for result in made)

    values = next((json.loads(path.read_text()) for path in case.glob("values.json")), None)
    ours = convert(case, state_file=next(case.glob("state.json"), None), values=values)
    objects = ours["resources"]
    releases = ours["releases"]
    try:
        make()
        found = stored["read"](objects) | stored["read_releases"](releases, module)
        assert list(stored["differences"](json.loads((case / "recorded.json").read_text()), found)) == []
        assert not make()
    finally:
        stored["delete_releases"](releases, module)
        stored["delete"](objects)


def test_dest_is_written_once_and_not_in_check_mode(convert, infra, tmp_path):
    dest = tmp_path / "out.yaml"
    assert convert(infra, dest=dest, check=True)["changed"]
    assert not dest.exists()
    assert convert(infra, dest=dest)["changed"]
    assert dest.read_text().startswith("---\n# kubernetes_config_map_v1.public\napiVersion: v1\nkind: ConfigMap\n")
    assert dest.stat().st_mode & 0o777 == 0o600
    assert not convert(infra, dest=dest)["changed"]
    dest.chmod(0o644)
    assert convert(infra, dest=dest)["changed"] and dest.stat().st_mode & 0o777 == 0o600


@pytest.mark.node
def test_root_leaves_dest_to_its_owner(convert, infra, tmp_path):
    dest = tmp_path / "out.yaml"
    dest.write_text("old")
    os.chown(dest, 12, 13)
    assert convert(infra, dest=dest)["changed"]
    assert (dest.stat().st_uid, dest.stat().st_gid) == (12, 13)


def test_a_dest_that_links_to_a_missing_file_is_followed(convert, infra, tmp_path):
    link = tmp_path / "link.yaml"
    link.symlink_to("out.yaml")
    assert convert(infra, dest=link)["changed"]
    assert link.is_symlink() and "kind: ConfigMap" in (tmp_path / "out.yaml").read_text()


def test_a_diff_shows_all_but_sensitive_objects(convert, infra, tmp_path):
    convert(infra, dest=tmp_path / "out.yaml")
    edited = {"greeting": "bye", "token": "second-token"}
    diff = convert(infra, dest=tmp_path / "out.yaml", vars=edited, diff=True)["diff"]
    assert "greeting: hello" in diff["before"]
    assert "greeting: bye" in diff["after"]
    assert "# (hidden, changed)" in diff["after"]
    assert "-token" not in json.dumps(diff)


def test_a_failure_leaves_dest_alone(convert, infra, tmp_path):
    (tmp_path / "out.yaml").write_text("kept")
    (infra / "more.tf").write_text('resource "kubernetes_pod" "a" {\n  colour = 1\n}\n')
    assert "more.tf:2: " in convert(infra, dest=tmp_path / "out.yaml", fails=True)["msg"]
    assert (tmp_path / "out.yaml").read_text() == "kept"


def test_the_block_that_a_failure_ends_in_supplies_every_missing_value(ansible, convert, infra, tmp_path):
    secret = (
        'resource "kubernetes_secret" "a" {\n metadata { name = random_id.other.hex }\n type = random_id.other.id\n}'
    )
    (infra / "more.tf").write_text(secret)
    keep = {"copy": {"content": "{{ failed.msg }}", "dest": "message"}}
    ansible.play(
        [{"ferrokube.core.k8s_terraform": {"path": "infra"}, "register": "failed", "ignore_errors": True}, keep]
    )
    first_line, block = (tmp_path / "message").read_text().split("\n", 1)
    assert "1 more value is missing. The easier way is state_file" in first_line
    made = convert(infra, **yaml.safe_load(block.replace("FILL_IN", "given")))["resources"][-1]
    assert (made["metadata"]["name"], made["type"]) == ("given", "given")


@pytest.mark.parametrize(
    ("argument", "cause"),
    [
        ("version = random_id.other.hex", "\nvalues:\n  'random_id.other.hex': FILL_IN"),
        ('values = [file("absent.yaml")]', "absent.yaml"),
        ("provider = helm.east", "several Kubernetes providers (helm, helm.east)"),
    ],
)
@pytest.mark.warns("only the objects are converted")
def test_a_release_that_cannot_be_converted_fails_unless_releases_are_skipped(convert, infra, argument, cause):
    objects = convert(infra)["resources"]
    release = 'resource "helm_release" "{0}" {{\n name = "{0}"\n chart = "./c"\n {1}\n}}\n'
    (infra / "more.tf").write_text(release.format("good", "") + release.format("bad", argument))
    assert cause in convert(infra, fails=True)["msg"]

    result = convert(infra, skip_releases=True)
    assert (result["resources"], result["releases"]) == (objects, [])
    assert result["addresses"] == ["kubernetes_config_map_v1.public", "kubernetes_config_map_v1.private"]
    assert {"helm_release.good", "helm_release.bad"} < {it["address"] for it in result["skipped_resources"]}


@pytest.mark.warns("only the objects are converted")
def test_a_skipped_release_takes_no_steps(convert, infra):
    (infra / "more.tf").write_text("""
        locals { text = format("%1000000s", "") }
        resource "helm_release" "a" {
          name  = "a${length([for _ in range(1000) : "${local.text}."])}"
          chart = "b/c"
        }
    """)
    assert "takes more than 20000000 steps" in convert(infra, fails=True)["msg"]
    assert convert(infra, skip_releases=True)["resources"]


def test_a_failure_for_an_object_names_the_values_of_releases_too(convert, infra):
    (infra / "more.tf").write_text("""
        resource "helm_release" "a" {
          name  = random_id.other.hex
          chart = "b/c"
        }
        resource "kubernetes_secret" "a" {
          metadata { name = random_id.other.id }
        }
    """)
    message = convert(infra, fails=True)["msg"]
    assert "'random_id.other.hex': FILL_IN" in message and "'random_id.other.id': FILL_IN" in message


def test_module_and_lookup_agree_in_a_play(ansible, infra):
    (infra / "prod.tfvars").write_text('greeting = "from a file"\n')
    options = {"path": "infra", "var_files": ["infra/prod.tfvars"], "dest": "out.yaml"}
    looked_up = "query('ferrokube.core.terraform', 'infra', var_files=['infra/prod.tfvars'], vars={'token': 't'})"
    checks = [
        "converted is changed and converted is not skipped",
        "converted.skipped_resources | map(attribute='address') | list == ['random_id.other']",
        "converted.resources[0].data.greeting == 'from a file'",
        f"converted.resources == {looked_up}",
    ]
    task = {"ferrokube.core.k8s_terraform": options, "environment": {"TF_VAR_token": "t"}, "register": "converted"}
    assert "random_id.other" in ansible.play([task, {"assert": {"that": checks}}])


def looking_up(options):
    return f"{{{{ query('ferrokube.core.terraform', 'infra'{options}) }}}}"


@pytest.mark.warns("skip_modules names it")
def test_a_module_that_is_not_installed_prunes_nothing_until_it_is_named(ansible, convert, kube, infra):
    def pruning(options=""):
        definition = looking_up(options)
        return [{"ferrokube.core.k8s": {"definition": definition, "namespace": kube.namespace, "prune": "shop"}}]

    config_map = 'resource "kubernetes_config_map" "a" {{\n metadata {{\n name = "{}"\n namespace = "{}"\n}}\n}}\n'
    own = config_map.format("web", kube.namespace)
    (infra / "db").mkdir()
    (infra / "db/main.tf").write_text(config_map.format("db", kube.namespace))
    (infra / "main.tf").write_text(own + 'module "db" { source = "./db" }')
    ansible.play(pruning())

    (infra / "main.tf").write_text(own + 'module "db" { source = "example/db/kubernetes" }')
    assert "run `terraform init`" in convert(infra, fails=True)["msg"]
    assert "run `terraform init`" in " ".join(ansible.play(pruning(), fails=True).split())
    assert kube.get("configmap", "db")

    assert convert(infra, skip_modules=["module.db"])["addresses"] == ["kubernetes_config_map.a"]
    ansible.play(pruning(", skip_modules=['module.db']"))
    assert kube.get("configmap", "web") and not kube.get("configmap", "db")


def test_a_placeholder_under_ignore_changes_never_replaces_the_live_password(ansible, kube, infra, tmp_path):
    def applying(options=""):
        return [{"ferrokube.core.k8s": {"definition": looking_up(options)}}]

    kube("create", "secret", "generic", "db", "--from-literal=password=only-copy")
    before = kube.get("secret", "db")
    (infra / "main.tf").write_text(f"""
        resource "kubernetes_secret_v1" "db" {{
          metadata {{
            name      = "db"
            namespace = "{kube.namespace}"
          }}
          data = {{ password = "placeholder" }}
          lifecycle {{ ignore_changes = [data] }}
        }}
    """)
    instances = [{"attributes": {"data": {"password": "only-copy"}}}]
    resource = {"mode": "managed", "type": "kubernetes_secret_v1", "name": "db", "instances": instances}
    (tmp_path / "state.json").write_text(json.dumps({"version": 4, "resources": [resource]}))
    assert "'kubernetes_secret_v1.db.data.password': FILL_IN" in ansible.play(applying(), fails=True)
    assert "changed=0" in ansible.play(applying(", state_file='state.json'"))
    assert "changed=0" in ansible.play(applying(", values={'kubernetes_secret_v1.db.data': none}"))
    assert kube.get("secret", "db") == before


def test_the_lookup_fails_with_the_cause(ansible, infra):
    task = {"debug": {"msg": "{{ query('ferrokube.core.terraform', 'infra', vars={'greting': 1}) }}"}}
    assert "did you mean var.greeting?" in ansible.play([task], fails=True)


def test_the_module_searches_as_the_lookup_does_and_opens_vaulted_variables(ansible, infra, tmp_path):
    (tmp_path / "files").mkdir()
    infra.rename(tmp_path / "files/infra")
    (tmp_path / "files/prod.tfvars").write_text('greeting = "from the vault"')
    (tmp_path / "password").write_text("open sesame")
    vault = ["--vault-password-file", "password"]
    ansible.run("ansible-vault", "encrypt", *vault, "files/prod.tfvars")
    task = {"ferrokube.core.k8s_terraform": {"path": "infra", "var_files": ["prod.tfvars"]}}
    assert '"greeting": "from the vault"' in ansible.play([task], "-v", *vault)

    (tmp_path / "files/prod.tfvars").rename(tmp_path / "files/infra/prod.auto.tfvars")
    checks = ["'from the vault' in converted.resources | string"]
    checks += ["converted.resources == query('ferrokube.core.terraform', 'infra')"]
    task = {"ferrokube.core.k8s_terraform": {"path": "infra"}, "register": "converted"}
    ansible.play([task, {"assert": {"that": checks}}], *vault)


@pytest.mark.warns("is unsafe in some situations", "only the objects are converted")
def test_the_documented_move_takes_a_vaulted_state_and_hands_releases_to_helm(ansible, kube, infra, tmp_path):
    chart = PROJECT / "tests/terraform/cases/releases/charts/echo"
    (infra / "main.tf").write_text(f"""
        resource "random_id" "tag" {{}}
        resource "helm_release" "web" {{
          name      = "web"
          namespace = "{kube.namespace}"
          chart     = "{chart}"
          wait      = false
          values    = ["{{tag: ${{random_id.tag.hex}}, text: '{{{{ kept }}}}'}}"]
        }}
        resource "kubernetes_config_map" "tag" {{
          metadata {{ name = random_id.tag.hex }}
        }}
    """)
    resource = {"mode": "managed", "type": "random_id", "name": "tag", "instances": [{"attributes": {"hex": "ab12"}}]}
    (tmp_path / "state.json").write_text(json.dumps({"version": 4, "resources": [resource]}))
    (tmp_path / "password").write_text("open sesame")
    vault = ["--vault-password-file", "password"]
    ansible.run("ansible-vault", "encrypt", *vault, "state.json")
    checks = [
        "converted.addresses == ['helm_release.web', 'kubernetes_config_map.tag']",
        "converted.resources == query('ferrokube.core.terraform', 'infra', state_file='state.json')",
    ]
    path = {"PATH": f"{HELM.parent}:{os.environ['PATH']}"}
    tasks = [
        {"ferrokube.core.k8s_terraform": {"path": "infra", "state_file": "state.json"}, "register": "converted"},
        {"ferrokube.core.helm": "{{ item }}", "loop": "{{ converted.releases }}", "environment": path},
        {"assert": {"that": checks}},
    ]
    assert "helm_release.web is skipped" in " ".join(ansible.play(tasks, *vault).split())
    assert json.loads(kube.get("configmap", "web")["data"]["values"]) == {"tag": "ab12", "text": "{{ kept }}"}
