"""k8s_config_map and k8s_secret remove the keys that they have set, and no others."""

import pytest
from support.keys import MODULES, changes, for_both_modules, secret_values
from support.objects import secret


def keys(kube, module, name="item"):
    return sorted(kube.get(MODULES[module][0], name).get("data", {}))


@for_both_modules
def test_others_keys_stay_unless_they_are_named_or_the_task_is_exclusive(run, kube, module):
    kind, words = MODULES[module]
    kube("create", *words, "item", "--from-literal=kubectl=1", "--from-literal=named=1")
    assert changes(run, module, name="item", data={"a": "1", "b": "1"}) == [True, True, False]
    run.k8s(kind=kind, name="item", definition={"data": {"k8s": "MQ=="}})
    assert changes(run, module, name="item", data={"a": "1"}) == [True, True, False]
    assert keys(kube, module) == ["a", "k8s", "kubectl", "named"]
    assert changes(run, module, name="item", data={"named": None}) == [True, True, False]
    assert keys(kube, module) == ["a", "k8s", "kubectl"]

    assert "data gives no key" in run.call(module, name="item", data={}, fails=True)["msg"]
    assert "exclusive needs the keys" in run.call(module, name="item", exclusive=True, fails=True)["msg"]
    assert changes(run, module, name="item", data={"a": "1"}, exclusive=True) == [True, True, False]
    assert keys(kube, module) == ["a"]
    assert changes(run, module, name="item", data={}, exclusive=True) == [True, True, False]
    assert keys(kube, module) == []


@for_both_modules
def test_others_keys_are_still_theirs_after_a_recreate(run, kube, module):
    kube("create", *MODULES[module][1], "item", "--from-literal=theirs=1")
    run.call(module, name="item", data={"a": "1", "b": "1"}, immutable=True)
    for value in "23":
        assert run.call(module, name="item", data={"a": value}, recreate=True)["method"] == "recreate"
        assert keys(kube, module) == ["a", "theirs"]


def test_a_generated_key_goes_only_by_name(run, kube):
    run.k8s_secret(name="db", data={"once-given": "1"}, generate=["password"])
    run.k8s_secret(name="db", generate=["once-given"])
    before = secret_values(kube)
    run.k8s_secret(name="db", data={"user": "shop"})
    assert secret_values(kube) == before | {"user": "shop"} and sorted(before) == ["once-given", "password"]
    assert (
        "is null in data"
        in run.k8s_secret(name="db", data={"password": None}, generate=["password"], fails=True)["msg"]
    )
    run.k8s_secret(name="db", data={"user": "shop", "password": None})
    assert secret_values(kube) == {"once-given": "1", "user": "shop"}


def test_a_secret_of_version_0_2_is_unchanged_and_loses_nothing(run, kube):
    """That version kept no record, so its generated keys look like any others."""
    kube("create", "--field-manager=ferrokube", "-f-", stdin=secret("db", user="shop", old="x", password="generated"))
    reply = run.k8s_secret(name="db", data={"user": "shop", "old": "x"}, diff=True)
    assert not reply["changed"] and secret_values(kube) == {"user": "shop", "old": "x", "password": "generated"}
    assert run.k8s_secret(name="db", data={"user": "shop"}, generate=["password"])["changed"]
    assert secret_values(kube) == {"user": "shop", "password": "generated"}


@pytest.mark.parametrize("options", [{}, {"check": True}, {"generate": [], "from_files": []}])
def test_a_read_creates_nothing(run, kube, namespace, options):
    reply = run.k8s_secret(name="db", reveal=True, fails=True, **options)
    assert f"Secret {namespace}/db does not exist" in reply["msg"]
    assert not reply["changed"] and kube.names("secrets") == []


@for_both_modules
def test_a_source_that_gives_no_key_is_refused(run, kube, tmp_path, module):
    for folder in ("empty", "broken"):
        (tmp_path / folder).mkdir()
    (tmp_path / "broken/key.pem").symlink_to("gone")
    (tmp_path / "empty.env").write_text("# nothing\n")
    (tmp_path / "unset.env").write_text("A=1\nPASSWORD\n")
    run.call(module, name="item", data={"PASSWORD": "kept"})
    before = kube.get(MODULES[module][0], "item")
    for options, words in [
        ({"from_files": [tmp_path / "empty"]}, "empty holds no file"),
        ({"from_files": [tmp_path / "broken"]}, "key.pem leads to no file"),
        ({"from_env_files": [tmp_path / "empty.env"]}, "empty.env holds no key"),
        (
            {"from_env_files": [tmp_path / "unset.env"]},
            "unset.env, line 2 has no '=' and names no variable that is set",
        ),
    ]:
        assert words in run.call(module, name="item", fails=True, **options)["msg"]
    assert kube.get(MODULES[module][0], "item") == before


def test_the_links_of_a_mounted_volume_are_followed(run, kube, tmp_path):
    (tmp_path / "volume/..2027").mkdir(parents=True)
    (tmp_path / "volume/..2027/tls.key").write_text("the-key")
    (tmp_path / "volume/..data").symlink_to("..2027")
    (tmp_path / "volume/tls.key").symlink_to("..data/tls.key")
    run.k8s_secret(name="db", from_files=[tmp_path / "volume"])
    assert secret_values(kube) == {"tls.key": "the-key"}
