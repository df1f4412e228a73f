"""Both versions of helm, small charts for them, and a repository and a registry on loopback."""

import base64
import hashlib
import json
import os
import ssl
import subprocess
from contextlib import contextmanager
from urllib.parse import urlsplit

from support.fault_proxy import Exchange, Loopback
from support.harness import CLUSTER, PROJECT, environment

USER = "reader"
PASSWORD = "open-sesame"
DEFAULT_TEMPLATE = """\
apiVersion: v1
kind: ConfigMap
metadata: {name: {{ .Release.Name }}}
data:
  greeting: {{ .Values.greeting | quote }}
  version: {{ .Chart.Version }}
"""


def config_map_template(name, **expressions):
    """The template of a ConfigMap whose values are the given Go template expressions."""
    data = "".join(f"  {key}: {{{{ {expression} | quote }}}}\n" for key, expression in expressions.items())
    return f"apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {name}\ndata:\n{data}"


def write(folder, files):
    """Writes `files` beneath `folder`, and returns that. A value that is no text is written as JSON."""
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text if isinstance(text, str) else json.dumps(text))
    return folder


def script(path, text):
    """Makes a shell script of `text`."""
    write(path.parent, {path.name: f"#!/bin/sh\n{text}\n"})
    path.chmod(0o755)
    return path


def changes_once(helm, chart, **options):
    """Whether the task reports a change, and a second run reports none."""
    return [helm.deploy(chart, **options)["changed"] for _run in range(2)] == [True, False]


def chart_metadata(name="web", version="1.0.0", **more):
    """The contents of a Chart.yaml."""
    return {"apiVersion": "v2", "name": name, "version": version, "appVersion": "2.5", **more}


class Helm:
    """One version of helm in the test's home. A test calls it directly; the modules reach it by a wrapper that logs."""

    def __init__(self, version, run):
        self.version = version
        self.run = run
        self.home = run.home
        self.program = PROJECT / f".cache/helm-{version}/bin/helm"
        self.log = self.home / "helm.log"
        wrapper = script(self.home / "bin/helm", f'echo "$*" >>"{self.log}"\nexec {self.program} "$@"')
        (self.home / "tmp").mkdir()
        self.env = {"PATH": f"{wrapper.parent}:{os.environ['PATH']}", "TMPDIR": self.home / "tmp"}

    def __call__(self, *arguments, program=None, **env):
        command = [program or self.program, *map(str, arguments), "--namespace", self.run.namespace]
        done = subprocess.run(command, env=environment(self.home, **env), capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def other(self, *arguments, **env):
        """Runs Helm 4 in a test of Helm 3, and the other way round."""
        version = 4 if self.version == 3 else 3
        return self(*arguments, program=PROJECT / f".cache/helm-{version}/bin/helm", **env)

    @contextmanager
    def started(self, *arguments):
        """Runs helm for the length of a `with`, and then cuts it off."""
        command = [self.program, *map(str, arguments), "--namespace", self.run.namespace]
        with subprocess.Popen(command, env=environment(self.home)) as process:
            try:
                yield
            finally:
                process.kill()

    def module(self, module, /, env=None, **options):
        """Runs a Helm module, and checks that it has left no temporary folder behind."""
        self.log.write_text("")
        scope = {"name": "web"} if module in ("helm", "helm_info", "helm_rollback") else {"namespace": None}
        reply = self.run.call(module, env=self.env | (env or {}), **scope | options)
        assert not self.private_folders()
        return reply

    def private_folders(self):
        return list((self.home / "tmp").glob("ferrokube-*"))

    def deploy(self, chart, **options):
        return self.module("helm", chart_ref=chart, **options)

    def calls(self):
        """The arguments of each call of helm that the last module made."""
        return self.log.read_text().splitlines()

    def chart(self, files=None, name="web", **more):
        """Writes a chart of one ConfigMap, plus `files`, and returns its folder."""
        basics = {"Chart.yaml": chart_metadata(name, **more), "values.yaml": "greeting: hello\n"}
        return write(self.home / name, basics | {"templates/settings.yaml": DEFAULT_TEMPLATE} | (files or {}))

    def history(self):
        """The status of each revision of the release `web`."""
        return [revision["status"] for revision in json.loads(self("history", "web", "--output=json"))]


class ChartServer(Loopback):
    """A chart repository at /open and at /private, and an OCI registry. The last two demand a login."""

    def __init__(self, helm, has_tls=False):
        super().__init__(Exchange)
        if has_tls:
            tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            tls.load_cert_chain(CLUSTER / "server.crt", CLUSTER / "server.key")
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.helm = helm
        self.site = helm.home / "site"
        self.password = PASSWORD
        self.blobs = {}
        self.tags = {}
        self.paths = []
        self.host = f"127.0.0.1:{self.server_port}"

    def publish(self, *versions):
        for version in versions:
            self.helm("package", self.helm.chart(), "--version", version, "--destination", self.site)
            self._push(version, (self.site / f"web-{version}.tgz").read_bytes())
        self.helm("repo", "index", self.site)

    def _push(self, version, archive):
        def stored(kind, content):
            digest = f"sha256:{hashlib.sha256(content).hexdigest()}"
            self.blobs[digest] = kind, content
            return {"mediaType": kind, "digest": digest, "size": len(content)}

        config = stored(
            "application/vnd.cncf.helm.config.v1+json", json.dumps(chart_metadata(version=version)).encode()
        )
        layer = stored("application/vnd.cncf.helm.chart.content.v1.tar+gzip", archive)
        manifest = json.dumps({"schemaVersion": 2, "config": config, "layers": [layer]}).encode()
        self.tags[version] = stored("application/vnd.oci.image.manifest.v1+json", manifest)["digest"]

    def choose(self, request):
        self.paths.append(request.path)
        return self._serve

    def _serve(self, request):
        path = urlsplit(request.path).path
        last = path.rsplit("/", 1)[1]
        login = base64.b64encode(f"{USER}:{self.password}".encode()).decode()
        digest = self.tags.get(last, last)
        if not path.startswith("/open/") and request.headers["Authorization"] != f"Basic {login}":
            return request.answer(401, b"", {"WWW-Authenticate": 'Basic realm="charts"'})
        if path == "/v2/" or path.endswith("/tags/list"):
            return request.answer(200, json.dumps({"tags": list(self.tags)}).encode())
        if digest in self.blobs:
            kind, content = self.blobs[digest]
            headers = {"Content-Type": kind, "Docker-Content-Digest": digest}
            return request.answer(200, content, headers, cut_at=0 if request.command == "HEAD" else None)
        file = self.site / last
        return request.answer(*((200, file.read_bytes()) if file.is_file() else (404, b"")))
