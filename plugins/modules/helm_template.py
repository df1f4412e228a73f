#!/usr/bin/python
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
# Generated from the Rust source by `make docs`.

DOCUMENTATION = r"""
attributes:
  check_mode:
    description: Predicts its result and changes nothing.
    support: full
  diff_mode:
    description: Shows what it changes.
    support: none
author:
- The ferrokube project (!UNKNOWN)
description:
- Render a chart, with no cluster.
- >-
  The objects come in C(stdout), which is no change and is empty in check mode, or go to
  C(output_dir).
extends_documentation_fragment:
- ferrokube.core.helm_values
module: helm_template
notes:
- >-
  B(What is a change.) The task changes something if a file in C(output_dir) differs. A
  file that holds a Secret gets the mode 0600. Rendering to C(stdout) is no change, and check
  mode skips it.
- B(Values) follow the notes of M(ferrokube.core.helm).
options:
  api_versions:
    default: []
    description:
    - >-
      APIs that the chart is to find in C(.Capabilities.APIVersions), such as
      C(monitoring.coreos.com/v1).
    elements: str
    type: list
  binary_path:
    description:
    - The helm to run, of version 3 or 4. Without it, the one on C(PATH).
    type: path
  chart_ref:
    description:
    - "The chart: a folder, an archive, a URL, C(oci://...), C(repository/name), or a name in
       C(chart_repo_url)."
    required: true
    type: path
  chart_repo_url:
    description:
    - The URL of a repository that need not have been added.
    type: str
  chart_version:
    description:
    - A version or a range. Without it, the newest.
    type: str
  dependency_update:
    aliases:
    - dep_up
    default: false
    description:
    - Fetch the dependencies that the chart's folder lacks.
    type: bool
  disable_hook:
    default: false
    description:
    - Leave out the chart's hooks.
    type: bool
  include_crds:
    default: false
    description:
    - Add the chart's folder C(crds).
    type: bool
  insecure_registry:
    default: false
    description:
    - Do not check the certificate of the chart's server.
    type: bool
  kube_version:
    description:
    - >-
      The version of Kubernetes to render for, such as C(1.34.0). The default is the one that
      helm was built for.
    type: str
  output_dir:
    description:
    - >-
      A folder that gets one file for each template. Only files that differ are written, and
      none is deleted. One that holds a Secret has the mode 0600.
    type: path
  plain_http:
    default: false
    description:
    - Reach the chart's registry by plain HTTP.
    type: bool
  release_name:
    aliases:
    - name
    description:
    - The name of the release to render for.
    type: str
  release_namespace:
    description:
    - The namespace of the release to render for.
    type: str
  show_only:
    default: []
    description:
    - Render only these templates, such as C(templates/service.yaml).
    elements: str
    type: list
  update_repo_cache:
    default: false
    description:
    - Run C(helm repo update) first, except in check mode.
    type: bool
short_description: Render a chart, with no cluster
"""

EXAMPLES = r"""
- name: Render a chart
  ferrokube.core.helm_template:
    name: shop
    chart_ref: charts/web
    values:
      replicas: 2
  register: rendered

- name: Render one of a repository into a folder
  ferrokube.core.helm_template:
    chart_ref: shop/web
    chart_version: 1.4.2
    output_dir: build/manifests
"""

RETURN = r"""
changed:
  description:
  - Whether the task changed anything.
  returned: success
  type: bool
command:
  description:
  - The command line of helm, without values and passwords.
  returned: success
  type: str
rc:
  description:
  - helm's exit code.
  returned: success
  type: int
stderr:
  description:
  - helm's warnings and errors.
  returned: success
  type: str
stdout:
  description:
  - What helm printed; empty where it did not run.
  returned: success
  type: str
"""
