"""Prints each workload's median times and ratio as a Markdown table, and fails where a goal is missed.

Contenders take turns, so compare the figures of one run only.
"""

import argparse
import math
import statistics
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import fleet
import floors
import workloads
from detours import DETOURS, job_lag
from features import FEATURES
from surroundings import ONE_WAY_LATENCY, PLUGIN_TIME, cloud, distant
from timing import KUBECTL, OURS, PEER, TASKS, config_map, kubectl

# The figures, the goal, and whether it is met.
Row = tuple[str, str, bool]
NO_NODE: Row = ("left out: it needs root on Debian or Ubuntu", "", True)
ROUND_TRIP = 2 * ONE_WAY_LATENCY
# A task's own request, and its share of the first task's handshakes.
KEPT_CONNECTION = ROUND_TRIP + 2 * ROUND_TRIP / TASKS
# How many times faster than kubernetes.core a feature is to be. One that is not listed must be ahead of it.
FEATURE_GOALS = {"lookup": 9, "connection": 3, "log": 5}
DISTANT_FEATURE_GOALS = {
    **dict.fromkeys(["info", "custom", "absent", "waited", "service", "helm-unchanged"], 10.0),
    **dict.fromkeys(["update", "server-side", "json-patch"], 7.0),
    **{"loop-of-30": 13, "lookup": 5, "connection": 2.5, "cp-small": 6, "log": 4},
}


class Compared(NamedTuple):
    """A workload that is timed on both collections. Its floor is its time if the module took none."""

    goal: float  # how many times faster than kubernetes.core the workload is to be
    workload: Callable[[str], float]
    floor: Callable[[], float]
    waiting: float = 0  # the seconds that distance and a plugin add to the floor


COMPARED = {
    "task": Compared(27, workloads.task, floors.debug),
    "template": Compared(24, workloads.templated_task, floors.template_lookup),
    "distant": Compared(11, lambda contender: workloads.task(contender, distant()), floors.debug, KEPT_CONNECTION),
    "cloud": Compared(
        11, lambda contender: workloads.task(contender, cloud()), floors.debug, ROUND_TRIP + PLUGIN_TIME / TASKS
    ),
    "fleet": Compared(20, fleet.unchanged, fleet.floor),
    "distant-fleet": Compared(20, partial(fleet.unchanged, is_distant=True), fleet.floor),
    "create": Compared(2.7, workloads.bulk, floors.creating),
    "parallel": Compared(6, partial(workloads.bulk, parallel=True), partial(floors.creating, 16)),
    "unchanged": Compared(14, partial(workloads.bulk, existing=True), floors.returning_objects),
    "list": Compared(6, workloads.listing, lambda: floors.returning_list(workloads.filled_namespace(1000))),
    "wait": Compared(20, workloads.wait_lag, lambda: 0),
    "distant-parallel": Compared(
        8,
        lambda contender: workloads.bulk(contender, parallel=True, play=distant()),
        floors.returning_objects,
        (2 + math.ceil(200 / 16)) * ROUND_TRIP,
    ),
    "distant-unchanged": Compared(
        8,
        lambda contender: workloads.bulk(contender, existing=True, play=distant()),
        floors.returning_objects,
        3 * ROUND_TRIP,
    ),
    "ssh-task": Compared(5, workloads.task_over_ssh, floors.raw_over_ssh),
    "helm": Compared(15, workloads.release, floors.debug),
    "helm-moving": Compared(2, workloads.moving_release, floors.debug),
}


def medians(runs: int, contenders: list[Callable[[], float]]) -> list[float]:
    """The median of each contender. They take turns, so that a busy moment slows all of them alike."""
    turns = [[measure() for measure in contenders] for _turn in range(runs)]
    return [statistics.median(figures) for figures in zip(*turns, strict=True)]


def compare(name: str, runs: int) -> Iterator[Row]:
    goal, workload, floor, waiting = COMPARED[name]
    names = [OURS, PEER, *([KUBECTL] if name == "wait" else [])]
    floor_seconds, ours, peer, *others = medians(runs, [floor, *(partial(workload, contender) for contender in names)])
    # A lag can be too short to measure, since it is counted from when kubectl has returned.
    ratio = peer / max(ours, 0.001)
    own = f"{ours * 1000:,.0f} ms (floor {(floor_seconds + waiting) * 1000:,.0f} ms)"
    figures = f"{own} against {peer * 1000:,.0f} ms: {ratio:.1f} times faster"
    yield figures, f"{goal} times", ratio >= goal
    for other in others:
        yield f"{ours * 1000:,.0f} ms against kubectl's {other * 1000:,.0f} ms", "no slower", ours <= other


def against_peer(ours: float, peer: float, goal: float) -> Row:
    figures = f"{ours * 1000:,.0f} ms against {peer * 1000:,.0f} ms: {peer / ours:.1f} times faster"
    return figures, f"{goal:g} times", peer >= goal * ours


def has_node() -> bool:
    return bool(kubectl("get", "nodes", "--output=name"))


def detour(name: str, runs: int) -> Iterator[Row]:
    if DETOURS[name].needs_node and not has_node():
        yield NO_NODE
        return
    ours, by_kubectl = medians(runs, [partial(DETOURS[name].seconds, is_ours) for is_ours in (True, False)])
    yield against_peer(ours, by_kubectl, 10)


def job(runs: int) -> Iterator[Row]:
    if not has_node():
        yield NO_NODE
        return
    ours, by_kubectl = medians(runs, [partial(job_lag, is_ours) for is_ours in (True, False)])
    yield f"{ours * 1000:,.0f} ms after the Job, against kubectl's {by_kubectl * 1000:,.0f} ms", "100 ms", ours <= 0.1


def feature(name: str, is_distant: bool, runs: int) -> Iterator[Row]:
    if FEATURES[name].needs_node and not has_node():
        yield NO_NODE
        return
    play = distant() if is_distant else None
    ours, peer = medians(runs, [partial(FEATURES[name].seconds, contender, play) for contender in (OURS, PEER)])
    yield against_peer(ours, peer, (DISTANT_FEATURE_GOALS if is_distant else FEATURE_GOALS).get(name, 1))


def manifests(paths: list[Path], runs: int) -> Iterator[Row]:
    """Each file is applied to a cluster that lacks its objects, and then found unchanged."""
    for path in paths:
        for place, play in [("on loopback", None), ("30 ms away", distant())]:
            turns = [[workloads.real_manifest(who, path, play) for who in (OURS, PEER)] for _turn in range(runs)]
            for step, state in enumerate(["applied", "unchanged"]):
                ours, peer = (statistics.median(turn[who][step] for turn in turns) for who in range(2))
                figures, goal, met = against_peer(ours, peer, 1)
                yield f"{path.name}, {state}, {place}: {figures}", goal, met


def growth(workload: Callable[[str, int], float], count: int, runs: int) -> Iterator[Row]:
    """Whether the time grows in proportion to the number of objects."""
    small, large = medians(runs, [partial(workload, OURS, size) for size in (count, count * 10)])
    figures = f"{large * 1000:,.0f} ms for {count * 10:,}: {large / small:.1f} times as long as for {count:,}"
    yield figures, "at most 12 times", large <= 12 * small


def memory(_runs: int) -> Iterator[Row]:
    namespace = workloads.filled_namespace(10_000)
    peak = workloads.peak_memory("k8s", namespace=namespace, definition=config_map("c0"))[0]
    yield f"{peak:.0f} MB for one object", "at most 20 MB", peak <= 20
    peak, reply = workloads.peak_memory("k8s_info", namespace=namespace, kind="ConfigMap")
    yield f"{peak:.0f} MB for a list of {reply:.0f} MB: {peak / reply:.1f} times", "at most 4 times", peak <= 4 * reply
    peak = workloads.peak_memory_of_resident()
    yield f"{peak:.0f} MB for the resident, while 40 forks list 1,000 objects each", "at most 20 MB", peak <= 20


def charts(folders: list[Path], runs: int) -> Iterator[Row]:
    """Each chart is installed once by the collection and once by helm."""
    pairs = []
    for folder in folders:
        for installer in (OURS, "helm"):
            ours, peer = map(statistics.median, zip(*workloads.real_chart(folder, installer, runs), strict=True))
            pairs.append((ours, peer))
            figures, goal, met = against_peer(ours, peer, 6)
            yield f"{folder.name}, from {installer}: {figures}", goal, met
    ours, peer = map(statistics.mean, zip(*pairs, strict=True))
    figures, goal, met = against_peer(ours, peer, 10)
    yield f"On average: {figures}", goal, met


def terraform(runs: int) -> Iterator[Row]:
    seconds = medians(runs, [workloads.conversion])[0]
    yield f"{seconds * 1000:,.0f} ms for 1,000 resources", "under 1 s", seconds < 1


def drift(runs: int) -> Iterator[Row]:
    seconds = medians(runs, [workloads.drift_report])[0]
    yield f"{seconds * 1000:,.0f} ms for 100 objects", "under 500 ms", seconds < 0.5


def releases(_runs: int) -> Iterator[Row]:
    namespace = workloads.many_releases(3000)
    began = time.monotonic()
    peak = workloads.peak_memory("helm_info", namespace=namespace)[0]
    yield f"{peak:.0f} MB and {time.monotonic() - began:.1f} s for 3,000 releases", "at most 40 MB", peak <= 40


MEASURES: dict[str, Callable[[int], Iterator[Row]]] = {
    **{name: partial(compare, name) for name in COMPARED},
    **{name: partial(feature, name, False) for name in FEATURES},
    **{f"distant-{name}": partial(feature, name, True) for name in FEATURES},
    **{name: partial(detour, name) for name in DETOURS},
    "job": job,
    "terraform": terraform,
    "drift": drift,
    "list-growth": partial(growth, workloads.listing, 1000),
    "memory": memory,
    "create-growth": partial(growth, workloads.bulk, 200),
    "releases": releases,
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", action="append", choices=MEASURES)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument(
        "--charts", nargs="+", type=Path, help="time these chart folders, given by absolute paths, alone"
    )
    parser.add_argument(
        "--manifests", nargs="+", type=Path, help="time these files of manifests, given by absolute paths, alone"
    )
    options = parser.parse_args()
    measures = {name: MEASURES[name] for name in options.only or MEASURES}
    if options.charts:
        measures = {"charts": partial(charts, [folder for folder in options.charts if folder.is_dir()])}
    if options.manifests:
        measures = {"manifests": partial(manifests, options.manifests)}
    print("| Workload | Result | Goal |\n|---|---|---|")
    missed = 0
    for name, measure in measures.items():
        for figures, goal, met in measure(options.runs):
            print(f"| `{name}` | {figures} | {goal}{'' if met else ': missed'} |", flush=True)
            missed += not met
    return missed


if __name__ == "__main__":
    raise SystemExit(main())
