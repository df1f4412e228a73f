"""What k8s_secret has beyond k8s_config_map."""

import json
import re

import pytest
from support.harness import eventually
from support.keys import changes, payload, secret_values
from support.kubeconfigs import b64, openssl
from support.objects import secret

KEYS = {
    "pkcs8": "genpkey -algorithm RSA",
    "small-pkcs1": "genrsa -traditional",
    "sec1-with-parameters": "ecparam -genkey -name prime256v1",
    "p521": "genpkey -algorithm EC -pkeyopt ec_paramgen_curve:P-521",
    "ed25519": "genpkey -algorithm ed25519",
}


def shows(reply, value):
    return value in json.dumps(reply) or b64(value.encode()) in json.dumps(reply)


def test_a_generated_value_is_made_once_and_shown_only_on_request(run, kube):
    options = {"name": "db", "data": {"user": "the-user"}, "generate": ["a", "b"], "diff": True}
    replies = [run.k8s_secret(**options, check=check) for check in (True, False, False)]
    assert [reply["changed"] for reply in replies] == [True, True, False]
    first = secret_values(kube)
    assert all(re.fullmatch("[A-Za-z0-9]{32}", first[key]) for key in "ab") and first["a"] != first["b"]

    kube.patch("secret", "db", {"data": {"c": ""}})
    replies.append(run.k8s_secret(name="db", data={"user": "other-user"}, generate=["a", "c"], diff=True))
    now = secret_values(kube)
    assert (sorted(now), now["a"], len(now["c"])) == (["a", "b", "c", "user"], first["a"], 32)
    assert "*** (after)" in replies[-1]["diff"]["after"]
    revealed = run.k8s_secret(name="db", generate=[], reveal=True)
    assert (revealed["changed"], revealed.pop("data")) == (False, now)
    replies += [revealed, run.k8s_secret(name="db", state="absent", diff=True)]
    assert not any(shows(replies, value) for value in [*first.values(), *now.values()])


@pytest.mark.parametrize("exists", [False, True])
def test_of_two_runs_that_race_both_end_with_the_first_ones_value(run, kube, proxy, exists):
    def overtake(request):
        theirs.append(run.k8s_secret(**options)["data"])
        request.forward()

    theirs = []
    options = {"name": "db", "generate": ["password"], "reveal": True}
    if exists:
        kube.create(secret("db", old="x"))
    proxy.on(lambda request: request.writes, overtake, 1)
    ours = run.k8s_secret(**options, **proxy.options)
    assert (ours["changed"], ours["data"], secret_values(kube)) == (False, theirs[0], theirs[0])


def test_a_busy_secret_never_gets_a_write_that_names_no_version(run, kube, proxy):
    def disturb(request):
        disturbed.append(request)
        added = {"data": {"password": b64(b"theirs")}} if len(disturbed) == 5 else {}
        kube.patch("secret", "db", {"metadata": {"labels": {"n": str(len(disturbed))}}} | added)
        request.forward()

    disturbed = []
    kube.create(secret("db"))
    proxy.on(lambda request: request.writes, disturb, 5)
    assert run.k8s_secret(name="db", generate=["password"], reveal=True, **proxy.options)["data"] == {
        "password": "theirs"
    }


def test_a_lost_answer_leaves_the_value_that_is_revealed(run, kube, proxy):
    proxy.on(lambda request: request.writes, lambda request: request.commit_then_drop(), 1)
    reply = run.k8s_secret(name="db", generate=["password"], reveal=True, **proxy.options)
    assert (reply["changed"], reply["data"]) == (True, secret_values(kube))


def test_a_copy_in_an_annotation_and_a_binary_value_stay_hidden(run, kube):
    kube("apply", "--filename", "-", stdin=secret("db", password="hunter2") | {"data": {"blob": "/w=="}})
    assert not shows(run.k8s_secret(name="db", labels={"a": "b"}, diff=True), "hunter2")
    reply = run.k8s_secret(name="db", reveal=True)
    assert (reply["data"], reply["binary_data"]) == ({"password": "hunter2"}, {"blob": "/w=="})


@pytest.mark.parametrize("form", KEYS)
def test_a_certificate_is_stored_as_by_kubectl_and_only_with_its_own_key(run, kube, tmp_path, form):
    for name in ("own", "other"):
        openssl(tmp_path, f"{KEYS[form]} -out {name}.key {'1024' if 'small' in form else ''}")
    openssl(tmp_path, "req -new -key own.key -subj /CN=shop -out request")
    openssl(tmp_path, "x509 -req -in request -key own.key -out v1.crt")
    openssl(tmp_path, "req -x509 -key other.key -subj /CN=issuer -out v3.crt")
    cert = tmp_path / "chain.crt"
    key = tmp_path / "own.key"
    cert.write_bytes(((tmp_path / "v1.crt").read_bytes() + (tmp_path / "v3.crt").read_bytes()).replace(b"\n", b"\r\n"))
    refusal = run.k8s_secret(name="ours", tls={"cert": cert, "key": tmp_path / "other.key"}, fails=True)["msg"]
    assert "tls: the key does not belong to the first certificate" in refusal and kube.names("secrets") == []

    assert changes(run, "k8s_secret", name="ours", tls={"cert": cert, "key": key}) == [True, True, False]
    kube("create", "secret", "tls", "judge", f"--cert={cert}", f"--key={key}")
    assert payload(kube.get("secret", "ours")) == payload(kube.get("secret", "judge"))
    cert.write_bytes(b"\xef\xbb\xbf" + cert.read_bytes())
    assert not run.k8s_secret(name="ours", tls={"cert": cert, "key": key.read_text()})["changed"]
    assert run.k8s_secret(name="ours", tls={"cert": tmp_path / "v3.crt", "key": tmp_path / "other.key"})["changed"]


def test_a_registrys_login_is_stored_as_by_kubectl(run, kube):
    login = {"server": "registry.test:5000", "username": "shop", "password": 'p<&>\xe9"\\:'}
    assert changes(run, "k8s_secret", name="ours", registry=login) == [True, True, False]
    kube("create", "secret", "docker-registry", "judge", *(f"--docker-{key}={value}" for key, value in login.items()))
    assert payload(kube.get("secret", "ours")) == payload(kube.get("secret", "judge"))


def test_a_type_is_kept_and_a_tokens_keys_are_the_clusters(run, kube):
    kube("create", "serviceaccount", "app")
    token = {"name": "db", "data": {"own": "1"}, "annotations": {"kubernetes.io/service-account.name": "app"}}
    run.k8s_secret(**token, type="kubernetes.io/service-account-token")
    eventually(lambda: "token" in secret_values(kube))
    assert not run.k8s_secret(**token)["changed"]
    assert "set recreate: true" in run.k8s_secret(**token, type="Opaque", fails=True)["msg"]
    assert run.k8s_secret(**token, type="Opaque", recreate=True)["result"]["type"] == "Opaque"
    assert secret_values(kube) == {"own": "1"}


def test_refusals_show_no_value_and_change_nothing(run, kube, tmp_path):
    openssl(tmp_path, "req -x509 -newkey ed25519 -nodes -keyout key -subj /CN=shop -out cert")
    openssl(tmp_path, "pkey -in key -aes128 -passout pass:word -out closed")
    cert = tmp_path / "cert"
    key = (tmp_path / "key").read_text()
    login = {"server": "a", "username": "b", "password": "hunter2"}
    for options, words in [
        ({"tls": {"cert": key, "key": key}}, "the cert holds no PEM certificate"),
        ({"tls": {"cert": cert, "key": cert}}, "the key holds no PEM private key"),
        ({"tls": {"cert": cert, "key": tmp_path / "closed"}}, "the key is encrypted"),
        ({"tls": {"cert": cert, "key": b64(key.encode())}}, "the value is not shown"),
        ({"tls": {"cert": cert, "key": key.replace("\n", " ")}}, "the value is not shown"),
        ({"tls": {"cert": cert, "key": key.replace("\n", " ") + "\n"}}, "has lost its line breaks"),
        ({"tls": {"cert": cert, "key": key.replace("\n", "\n  ")}}, "is indented"),
        ({"tls": {"cert": cert, "key": key}, "data": {"tls.key": "hunter2"}}, "tls.key is given twice"),
        ({"tls": {"cert": cert, "key": key}, "registry": login}, "mutually exclusive: tls|registry"),
        ({"registry": login | {"password": ""}}, "registry.password must not be empty"),
        ({"generate": ["a"], "data": {"a": "hunter2"}}, "the key a is given twice, by data and by generate"),
        ({"generate": ["a"], "append_hash": True}, "append_hash would give each run"),
        ({"generate": ["a"], "recreate": True}, "recreate could lose values"),
        ({"type": "kubernetes.io/dockerconfigjson", "data": {".dockerconfigjson": "hunter2"}}, "Failed to create"),
    ]:
        reply = run.k8s_secret(name="db", fails=True, **options)
        assert words in reply["msg"] and not shows(reply, "hunter2") and not shows(reply, key.splitlines()[1])
    assert kube.names("secrets") == []
