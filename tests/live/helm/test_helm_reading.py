"""Whatever helm reads whole, we read alike. READING_SEEDS=1000 tries more than the few that are quick."""

import os
import random
import re
import shutil
import subprocess

import pytest
import yaml
from support.charts import config_map_template, write
from support.harness import environment
from support.helm_inputs import chart_folder, values_file

SEEDS = int(os.environ.get("READING_SEEDS", "24"))
# What helm reads by dropping a part of the text is refused.
REFUSED_AS_LOSSY = re.compile("would read only the first of its|is repeated with another value|a value begins with")


def helm_output(helm, *arguments):
    """What helm prints; None if it refuses the input."""
    command = [helm.program, *arguments, "--namespace", helm.run.namespace]
    done = subprocess.run(command, env=environment(helm.home), capture_output=True, text=True, check=False)
    return None if done.returncode else done.stdout


@pytest.mark.parametrize("half", [0, 1])
def test_files_of_values(helm, half):
    # A null shows by the default that it removes.
    defaults = "a: default\nb: {a: default}\n"
    echo = helm.chart(
        {
            "templates/settings.yaml": config_map_template("echo", values="toJson .Values | b64enc"),
            "values.yaml": defaults,
        }
    )
    file = helm.home / "own.yaml"
    compared = 0
    different = []
    for seed in range(half, SEEDS, 2):
        file.write_bytes(values_file(random.Random(seed)))
        if (theirs := helm_output(helm, "template", echo, "--values", file)) is None:
            continue
        compared += 1
        try:
            ours = helm.module("helm_template", chart_ref=echo, values_files=[file])["stdout"]
            assert yaml.safe_load(ours) == yaml.safe_load(theirs)
        except AssertionError as error:
            if not REFUSED_AS_LOSSY.search(str(error)):
                different.append((seed, file.read_bytes()))
    assert different == [] and compared >= SEEDS // 8


def test_chart_folders(helm):
    compared = 0
    for seed in range(SEEDS // 6):
        chart = write(helm.chart(), chart_folder(random.Random(seed)))
        name = f"web-{seed}"
        if helm_output(helm, "install", name, chart):
            compared += 1
            # The release holds each file that helm has read, and its package each file of the subcharts too.
            helm("package", chart, "--destination", helm.home)
            for form in (chart, helm.home / "web-1.0.0.tgz"):
                reply = helm.deploy(form, name=name)
                assert not reply["changed"] and "warnings" not in reply, (seed, form)
        shutil.rmtree(chart)
    assert compared >= SEEDS // 12
