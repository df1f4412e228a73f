"""Random runs of one set, which are cut off and overlap, checked against a model of what each may do.

Two rules hold after every step. No run deletes an object that it lists, or that another run at work lists. And no
member is lost: a run that succeeds alone leaves exactly what it lists, whatever came before it.
"""

import json
import os
import random
import subprocess
import threading
from contextlib import closing

import pytest
from support.fault_proxy import FaultProxy, status
from support.harness import BINARY, api_status, connect, environment

PLURALS = {"ConfigMap": "configmaps", "Secret": "secrets", "ServiceAccount": "serviceaccounts"}
NAMES = ("a", "b")
STEPS = 10


class PruneRun:
    """One run of the set `shop`, in a process and behind a proxy of its own."""

    def __init__(self, model, listed, version):
        self.model = model
        self.listed = listed
        self.version = version
        self.proxy = FaultProxy().__enter__()
        self.process = None
        self.is_held = threading.Event()
        self.may_go_on = threading.Event()

    def at_write(self, number, action):
        self.proxy.on(lambda request: request.writes and len(self.proxy.writes()) == number, action, 1)

    def commit(self, request):
        """Passes a write on. From the first that is stored, the run is at work."""
        code, body = request.upstream()
        if code < 300:
            self.model.in_progress.add(self)
            if request.command == "DELETE":
                self.model.note_deletion(request.path)
        return code, body

    def forward(self, request):
        request.answer(*self.commit(request))

    def hold(self, request):
        self.is_held.set()
        self.may_go_on.wait()
        self.forward(request)

    def kill(self, request):
        self.process.kill()

    def commit_then_kill(self, request):
        self.commit(request)
        self.process.kill()

    def commit_then_reset(self, request):
        self.commit(request)
        request.reset()

    def start(self, parallel=1):
        self.proxy.on(lambda request: request.writes, self.forward)
        definitions = [
            {"kind": kind, "metadata": {"namespace": namespace, "name": name, "labels": {"version": self.version}}}
            for namespace, kind, name in sorted(self.listed)
        ]
        args = {"_ferrokube_module": "k8s", "namespace": self.model.namespaces[0], "prune": "shop", "retries": 1}
        args |= {"definition": definitions, "parallel": parallel} if self.listed else {"state": "absent"}
        path = self.model.folder / f"{self.proxy.server_port}.json"
        path.write_text(json.dumps(args | self.proxy.options))
        self.process = subprocess.Popen([BINARY, path], env=environment(self.model.folder), stdout=subprocess.PIPE)
        return self

    def until_held(self):
        """Waits until the proxy holds one of the run's writes. False if the run has ended with fewer writes."""
        while not self.is_held.wait(0.01) and self.process.poll() is None:
            pass
        return self.is_held.is_set()

    def finish(self):
        """Lets the run end, and returns whether it has succeeded."""
        self.may_go_on.set()
        output = self.process.communicate(timeout=120)[0]
        self.proxy.__exit__()
        self.model.in_progress.discard(self)
        assert self.model.wrongly_deleted == []
        return self.process.returncode == 0 and not json.loads(output).get("failed")


class Model:
    """The objects that the runs choose from: two names of three kinds in two namespaces."""

    def __init__(self, namespaces, folder, seed):
        self.namespaces = namespaces
        self.folder = folder
        self.rng = random.Random(seed)
        self.all = [(namespace, kind, name) for namespace in namespaces for kind in PLURALS for name in NAMES]
        self.in_progress = set()
        self.wrongly_deleted = []

    def note_deletion(self, path):
        namespace, plural, name = path.split("?")[0].split("/")[-3:]
        member = namespace, next(kind for kind in PLURALS if PLURALS[kind] == plural), name
        if any(member in run.listed for run in self.in_progress):
            self.wrongly_deleted.append(member)

    def live(self):
        found = set()
        with closing(connect()) as connection:
            for namespace, kind in {member[:2] for member in self.all}:
                connection.request("GET", f"/api/v1/namespaces/{namespace}/{PLURALS[kind]}")
                items = json.load(connection.getresponse())["items"]
                found |= {(namespace, kind, item["metadata"]["name"]) for item in items}
        return found & set(self.all)

    def new_run(self, keeps=frozenset()):
        """A run of random objects and `keeps`. A run that lists nothing deletes the set."""
        listed = keeps | set(self.rng.sample(self.all, self.rng.choice([0, 1, 1, 2, 3, 4])))
        return PruneRun(self, listed, self.rng.choice("12"))

    def run_alone(self, run=None):
        run = run or self.new_run()
        assert run.start(self.rng.choice([1, 4])).finish()
        assert self.live() == run.listed

    def cut_off(self):
        run = self.new_run()
        before = self.live()
        fault = self.rng.choice([run.kill, run.commit_then_kill, status(403), run.commit_then_reset])
        run.at_write(self.rng.randint(1, 6), fault)
        has_succeeded = run.start().finish()
        if has_succeeded:
            assert self.live() == run.listed
        else:
            assert before & run.listed <= self.live()

    def overlap(self):
        # Runs that agree on what is there may both go ahead, which is the harder case.
        keeps = frozenset(self.live() if self.rng.random() < 0.5 else ())
        held = []
        for run in (self.new_run(keeps), self.new_run(keeps)):
            run.at_write(self.rng.randint(1, 4), run.hold)
            if run.start().until_held():
                held.append(run)
            else:
                self.finish_beside_another(run)
        for run in self.rng.sample(held, len(held)):
            self.finish_beside_another(run)

    def finish_beside_another(self, run):
        """Ends a run that overlaps another. It may be refused; if it is not, its objects must be there."""
        if run.finish():
            assert run.listed <= self.live()


@pytest.mark.parametrize("seed", range(int(os.environ.get("PRUNE_MODEL_SEEDS", "8"))))
def test_no_listed_object_is_deleted_and_no_member_is_lost(namespace, tmp_path, seed):
    away = f"{namespace}-away"
    assert api_status("POST", "/api/v1/namespaces", {"metadata": {"name": away}}) == 201
    model = Model([namespace, away], tmp_path, seed)
    for _step in range(STEPS):
        model.rng.choice([model.run_alone, model.cut_off, model.cut_off, model.overlap, model.overlap])()
    model.run_alone(PruneRun(model, set(), "1"))
    assert api_status("GET", f"/api/v1/namespaces/{namespace}/secrets/shop") == 404
    assert api_status("DELETE", f"/api/v1/namespaces/{away}") == 200
