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


class Run:
    """One run of the set `shop`, in a process and behind a proxy of its own."""

    def __init__(self, world, listed, version):
        self.world = world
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
            self.world.at_work.add(self)
            if request.command == "DELETE":
                self.world.note_deletion(request.path)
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
        args = {"_ferrokube_module": "k8s", "namespace": self.world.namespaces[0], "prune": "shop", "retries": 1}
        args |= {"definition": definitions, "parallel": parallel} if self.listed else {"state": "absent"}
        path = self.world.folder / f"{self.proxy.server_port}.json"
        path.write_text(json.dumps(args | self.proxy.options))
        self.process = subprocess.Popen([BINARY, path], env=environment(self.world.folder), stdout=subprocess.PIPE)
        return self

    def until_held(self):
        """False if it has ended with fewer requests."""
        while not self.is_held.wait(0.01) and self.process.poll() is None:
            pass
        return self.is_held.is_set()

    def finish(self):
        """Whether it has succeeded."""
        self.may_go_on.set()
        output = self.process.communicate(timeout=120)[0]
        self.proxy.__exit__()
        self.world.at_work.discard(self)
        assert self.world.wrongly_deleted == []
        return self.process.returncode == 0 and not json.loads(output).get("failed")


class World:
    """The objects that the runs choose from: two names of three kinds in two namespaces."""

    def __init__(self, namespaces, folder, seed):
        self.namespaces = namespaces
        self.folder = folder
        self.rng = random.Random(seed)
        self.all = [(namespace, kind, name) for namespace in namespaces for kind in PLURALS for name in NAMES]
        self.at_work = set()
        self.wrongly_deleted = []

    def note_deletion(self, path):
        namespace, plural, name = path.split("?")[0].split("/")[-3:]
        member = namespace, next(kind for kind in PLURALS if PLURALS[kind] == plural), name
        if any(member in run.listed for run in self.at_work):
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
        """One that lists nothing deletes the set."""
        listed = keeps | set(self.rng.sample(self.all, self.rng.choice([0, 1, 1, 2, 3, 4])))
        return Run(self, listed, self.rng.choice("12"))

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
        assert self.live() == run.listed if has_succeeded else before & run.listed <= self.live()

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
        """It may be refused. If it is not, its objects are there."""
        if run.finish():
            assert run.listed <= self.live()


@pytest.mark.parametrize("seed", range(int(os.environ.get("PRUNE_MODEL_SEEDS", "8"))))
def test_no_listed_object_is_deleted_and_no_member_is_lost(namespace, tmp_path, seed):
    away = f"{namespace}-away"
    assert api_status("POST", "/api/v1/namespaces", {"metadata": {"name": away}}) == 201
    world = World([namespace, away], tmp_path, seed)
    for _step in range(STEPS):
        world.rng.choice([world.run_alone, world.cut_off, world.cut_off, world.overlap, world.overlap])()
    world.run_alone(Run(world, set(), "1"))
    assert api_status("GET", f"/api/v1/namespaces/{namespace}/secrets/shop") == 404
    assert api_status("DELETE", f"/api/v1/namespaces/{away}") == 200
