"""At -vvv, each call of helm and the reason for an upgrade are in the trace, and no secret or value is."""

import re
from typing import Any

from support.charts import PASSWORD, USER, ChartServer, Helm, script
from support.harness import HOST


def trace_of(helm: Helm, module: str, **options: Any) -> list[str]:
    """The lines of the module's trace at -vvv."""
    lines: list[str] = helm.module(module, _ansible_verbosity=3, **options)["_ferrokube_trace"]
    return lines


def calls_in(trace: list[str], helm: Helm) -> list[str]:
    """The lines about calls of helm, without the program's folder and with `N` for each time."""
    folder = f"{helm.home}/bin/"
    return [re.sub(r"\d+ ms$", "N ms", line.removeprefix(folder)) for line in trace if line.startswith(folder)]


def decision_in(trace: list[str]) -> str:
    """What the one line about the release says after its name."""
    (line,) = [line for line in trace if line.startswith("Release ")]
    return line.partition("/web ")[2]


def test_each_call_has_a_line_for_its_start_and_one_for_its_end(helm: Helm) -> None:
    reply = helm.deploy(helm.chart(), _ansible_verbosity=3)
    upgrade = reply["command"].removeprefix(f"{helm.home}/bin/")
    assert len(helm.calls()) == 2
    assert calls_in(reply["_ferrokube_trace"], helm) == [
        "helm version --short: started",
        "helm version --short: exit code 0 in N ms",
        f"{upgrade}: started",
        f"{upgrade}: exit code 0 in N ms",
    ]
    assert "_ferrokube_trace" not in helm.deploy(helm.chart(), force=True, _ansible_verbosity=2)


def test_the_end_of_a_call_that_fails_is_traced(helm: Helm) -> None:
    for body, ending in [("exit 7", "exit code 7"), ("kill -KILL $$", "ended by a signal")]:
        program = script(helm.home / "bin/broken", body)
        trace = trace_of(helm, "helm_plugin_info", binary_path=program, fails=True)
        assert calls_in(trace, helm)[-1] == f"broken plugin list: {ending} in N ms"
    trace = trace_of(helm, "helm_plugin_info", binary_path=helm.home / "bin/missing", fails=True)
    assert calls_in(trace, helm)[-1].startswith("missing plugin list: failed (cannot be run: ")


def test_the_trace_says_why_a_release_is_upgraded_or_left_alone(helm: Helm) -> None:
    def decision(**options: Any) -> str:
        return decision_in(trace_of(helm, "helm", chart_ref=chart, **options))

    chart = helm.chart()
    values = {"greeting": "hi"}
    assert decision() == "is to be installed: it has no revision"
    assert decision() == "(revision 1, deployed) is left alone: it has the task's chart and values"
    assert decision(values=values, upgrade="never").endswith("is left alone: the task has upgrade: never")
    assert decision(values=values) == "(revision 1, deployed) gets a new revision: the values differ"
    helm.chart(version="1.0.1")
    assert decision(values=values) == "(revision 2, deployed) gets a new revision: the chart differs"
    assert decision(values=values, force=True).endswith("the task has force or upgrade: always")
    assert decision(state="absent", purge=False) == "is to be uninstalled"
    assert decision(state="absent", purge=False) == "is left alone: it is uninstalled, and its history is to stay"


def test_no_login_for_a_chart_is_in_the_trace(helm: Helm, charts: ChartServer) -> None:
    def assert_hidden(secret: str, module: str, **options: Any) -> None:
        trace = trace_of(helm, module, **options)
        assert calls_in(trace, helm)
        assert secret not in "\n".join(trace)

    login = {"username": USER, "password": PASSWORD}
    assert_hidden(PASSWORD, "helm_repository", name="shop", url=f"{charts.url}/private", **login)
    assert_hidden(PASSWORD, "helm_registry_auth", host=charts.host, plain_http=True, **login)

    url = f"http://{USER}:{PASSWORD}@{charts.host}/private"
    assert_hidden(PASSWORD, "helm_repository", name="by-url", url=url)
    assert_hidden(PASSWORD, "helm", chart_ref="web", chart_repo_url=url)
    assert_hidden(PASSWORD, "helm_pull", chart_ref=f"{url}/web-1.0.0.tgz", destination=helm.home / "pulled")

    # The user's name alone is a token.
    charts.password = ""
    url = f"http://{USER}@{charts.host}/private"
    assert_hidden(USER, "helm_repository", name="by-token", url=url)
    assert_hidden(USER, "helm_template", chart_ref="web", chart_repo_url=url)


def test_no_value_and_no_token_for_the_cluster_is_in_the_trace(helm: Helm, kube: Any) -> None:
    robot = kube.account("robot", [{"apiGroups": [""], "resources": ["secrets", "configmaps"], "verbs": ["*"]}])
    options = {
        "host": HOST,
        "api_key": robot["api_key"],
        "values": {"greeting": "walnut"},
        "set_values": [{"value": "pin=471108159,colour=crimson"}],
    }
    trace = trace_of(helm, "helm", chart_ref=helm.chart(), **options)
    assert "--values=******** --set=pin=********" in calls_in(trace, helm)[-1]
    # This chart has helm quote a value in its error.
    quoting = helm.chart({"templates/refusal.yaml": "{{ fail .Values.greeting }}"})
    trace += trace_of(helm, "helm", chart_ref=quoting, fails=True, **options)
    assert calls_in(trace, helm)[-1].endswith(": exit code 1 in N ms")
    for secret in [robot["api_key"], "walnut", "471108159", "crimson"]:
        assert secret not in "\n".join(trace)
