"""Walks the Kubernetes provider's schema, sets each attribute, and compares what the server would store.

The provider talks to a proxy that turns each creation into a dry run, keeps the server's answer, and reports a failure
so that the provider waits for nothing. Our object for the same configuration gets a dry run too.
"""

import base64
import collections
import contextlib
import copy
import http.client
import http.server
import json
import re
import ssl
import subprocess
import tempfile
import threading
import urllib.parse
from pathlib import Path

import samples
import stored
import tofu

BATCH = 250
RISKY_BATCH = 16
Variant = collections.namedtuple("Variant", "type path value body")


def members(schema):
    """Each settable attribute and each block, with its schema."""
    attributes = schema.get("attributes", {}).items()
    settable = {name: it for name, it in attributes if it.get("optional") or it.get("required")}
    return {name: it for name, it in (settable | schema.get("block_types", {})).items() if name not in samples.UNWALKED}


def nested_block(member):
    return member.get("block")


def minimal_block(name, schema):
    """A block with only what the provider and the server demand."""
    body = {}
    for key, member in members(schema).items():
        if member.get("required") or member.get("min_items"):
            if block := nested_block(member):
                body[key] = minimal_block(key, block)
            else:
                body[key] = samples.values(name, key, member["type"])[0]
    return body | copy.deepcopy({key: it for key, it in samples.NEEDED.get(name, {}).items() if key in members(schema)})


def settings(resource_type, schema, path=()):
    """The path of each attribute with each value to try, and the path of each block with None."""
    for name, member in members(schema).items():
        here = (*path, name)
        if not nested_block(member):
            holder = path[-1] if path else resource_type
            yield from ((here, value) for value in samples.values(holder, name, member["type"]))
        elif not samples.is_walked_elsewhere(resource_type, here):
            yield here, None
            yield from settings(resource_type, nested_block(member), here)


def with_setting(base, schema, path, value):
    body = place = copy.deepcopy(base)
    for name in path:
        schema = nested_block(members(schema)[name])
        if not schema:
            place[name] = value
            break
        for rival in samples.rivals(name):
            place.pop(rival, None)
        if name in samples.SELECTED_BY_TYPE and "type" in place:
            place["type"] = samples.SELECTED_BY_TYPE[name]
        place = place.setdefault(name, minimal_block(name, schema))
    return body


def variants(schemas, types):
    """A configuration for each value to try in each attribute of the resource types `types`, or of all."""
    for resource_type, bases in samples.BASES.items():
        if types and resource_type not in types:
            continue
        schema = schemas[f"kubernetes_{resource_type}"]["block"]
        for base in bases:
            base = {"metadata": {"name": "NAME"}} | base
            for path, value in settings(resource_type, schema):
                yield Variant(resource_type, path, value, with_setting(base, schema, path, value))


class ApiServer:
    def __init__(self):
        view = ["kubectl", "config", "view", "--flatten", "--minify", "-o", "json"]
        config = json.loads(subprocess.run(view, capture_output=True, check=True).stdout)
        cluster = config["clusters"][0]["cluster"]
        user = config["users"][0]["user"]
        self.address = urllib.parse.urlsplit(cluster["server"]).netloc
        self.tls = ssl.create_default_context(cadata=base64.b64decode(cluster["certificate-authority-data"]).decode())
        self.headers = {"Accept": "application/json"}
        if "token" in user:
            self.headers["Authorization"] = f"Bearer {user['token']}"
        else:
            with tempfile.NamedTemporaryFile() as pair:
                pair.write(b"".join(base64.b64decode(user[f"client-{part}-data"]) for part in ("certificate", "key")))
                pair.flush()
                self.tls.load_cert_chain(pair.name)

    def request(self, method, path, body=None, content_type="application/json"):
        connection = http.client.HTTPSConnection(self.address, context=self.tls, timeout=60)
        connection.request(method, path, body, self.headers | {"Content-Type": content_type})
        reply = connection.getresponse()
        return reply.status, reply.read()

    def dry_run(self, path, body, content_type="application/json"):
        _status, reply = self.request("POST", f"{path}?dryRun=All", body, content_type)
        return json.loads(stored.GENERATED.sub("generated", reply.decode()))


class Proxy(http.server.BaseHTTPRequestHandler):
    """What the provider takes for the API server."""

    def do_GET(self):
        self.answer(*self.server.real.request("GET", self.path))

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        path = self.path.partition("?")[0]
        number = int(re.search(rb"walk-(\d+)-x", body)[1])
        self.server.seen[number] = path, self.server.real.dry_run(path, body, self.headers["Content-Type"])
        self.answer(403, b"{}")

    def answer(self, status, body):
        # The provider may have crashed on another resource meanwhile.
        with contextlib.suppress(ConnectionError):
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, *arguments):
        pass


def configuration(number, variant):
    resource = {"resource": {f"kubernetes_{variant.type}": {f"it{number}": variant.body}}}
    return json.dumps(resource).replace("NAME", f"walk-{number}-x")


def may_crash(variant):
    """Whether the variant has a block in which nothing is set. The provider crashes on many, with their batch."""
    block = variant.body
    for name in variant.path if variant.value is None else variant.path[:-1]:
        block = block[name]
    return not any(block.values())


def send(folder, batch, proxy):
    """Has the provider send `batch`. What it refuses, or crashes on, stays out of `proxy.seen`."""
    for old in folder.glob("*.tf.json"):
        old.unlink()
    for number, variant in batch.items():
        (folder / f"{number}.tf.json").write_text(configuration(number, variant))
    for fault in json.loads(tofu.attempt(folder, "validate", "-json").stdout)["diagnostics"]:
        if fault["severity"] == "error":
            (folder / fault["range"]["filename"]).unlink(missing_ok=True)
    done = tofu.attempt(folder, "apply", "-auto-approve", "-compact-warnings", kubeconfig=str(folder / "kubeconfig"))
    left = [number for number in batch if number not in proxy.seen and (folder / f"{number}.tf.json").exists()]
    if len(batch) > 1 and re.search("panic|crashed|did not respond|Planning failed", done.stdout + done.stderr):
        for half in filter(None, (left[: len(left) // 2], left[len(left) // 2 :])):
            send(folder, {number: batch[number] for number in half}, proxy)


def comparable(item):
    """`stored.comparable`, and without the node ports that the server picks. Those of the samples lie below them."""
    text = re.sub(r'(odePort": )(?!3000\d)\d+', r'\1"picked"', json.dumps(stored.comparable(item)))
    return json.loads(text)


def differences(folder, number, variant, path, theirs, server):
    (folder / "ours.tf.json").write_text(configuration(number, variant))
    try:
        [made] = tofu.module("k8s_terraform", path=str(folder / "ours.tf.json"))["resources"]
    except RuntimeError as error:
        return [str(error)]
    ours = server.dry_run(path, json.dumps(made).encode())
    if ours["kind"] == "Status":
        return [f"the server refuses ours: {ours['message']}"]
    return list(stored.differences(comparable(theirs), comparable(ours)))


def faults(types=()):
    """Yields a line for each attribute that we convert to another object than the provider does."""
    server = ApiServer()
    proxy = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Proxy)
    proxy.real = server
    proxy.seen = {}
    threading.Thread(target=proxy.serve_forever, daemon=True).start()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        cluster = {"name": "proxy", "cluster": {"server": f"http://127.0.0.1:{proxy.server_port}"}}
        context = {"name": "proxy", "context": {"cluster": "proxy"}}
        kubeconfig = {"clusters": [cluster], "contexts": [context], "current-context": "proxy"}
        (folder / "kubeconfig").write_text(json.dumps(kubeconfig))
        (folder / "main.tf").write_text(tofu.CONSOLE_CONFIGURATION)
        tofu.run(folder, "init")
        [provider] = json.loads(tofu.run(folder, "providers", "schema", "-json"))["provider_schemas"].values()
        walked = list(enumerate(variants(provider["resource_schemas"], types)))
        for is_risky, size in ((False, BATCH), (True, RISKY_BATCH)):
            alike = [it for it in walked if may_crash(it[1]) == is_risky]
            for start in range(0, len(alike), size):
                send(folder, dict(alike[start : start + size]), proxy)
        compared = []
        for number, variant in walked:
            path, theirs = proxy.seen.get(number, (None, {"kind": "Status"}))
            if theirs["kind"] != "Status" and (variant.type, variant.path) not in samples.SENT_LATER:
                compared.append(variant)
                for fault in differences(folder, number, variant, path, theirs, server):
                    yield f"{variant.type}.{'.'.join(variant.path)} = {json.dumps(variant.value)}: {fault}"

    def attributes(some):
        return len({(it.type, it.path) for it in some if it.value is not None})

    never = attributes(dict(walked).values()) - attributes(compared)
    print(
        f"attributes: compared {len(compared)} settings of {attributes(compared)} attributes in "
        f"{len({it.type for it in compared})} resource types. The provider or the server refused the other "
        f"{len(walked) - len(compared)} settings, and with them {never} attributes"
    )
