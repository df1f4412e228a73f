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
- Download a chart, and perhaps unpack it.
- >-
  A chart that is there already is left alone. For one exact version, no server is asked
  then.
extends_documentation_fragment: []
module: helm_pull
notes:
- >-
  B(What is a change.) The task changes something if the chart is missing in
  C(destination). An unpacked chart of another version needs C(force), which replaces the folder and is
  always a change.
options:
  binary_path:
    description:
    - The helm to run, of version 3 or 4. Without it, the one on C(PATH).
    type: path
  chart_ca_cert:
    description:
    - A PEM file of the authorities that the server's certificate is checked against.
    type: path
  chart_devel:
    description:
    - Let a development version count as the newest.
    type: bool
  chart_ref:
    description:
    - "The chart: a URL, C(oci://...), C(repository/name), or a name in C(repo_url)."
    required: true
    type: str
  chart_ssl_cert_file:
    description:
    - A PEM file with a client certificate.
    type: path
  chart_ssl_key_file:
    description:
    - A PEM file with the client certificate's key.
    type: path
  chart_version:
    description:
    - A version or a range. Without it, the newest.
    - Cannot be given with C(chart_devel).
    type: str
  destination:
    description:
    - The folder to put the chart in. It is made if it is missing.
    required: true
    type: path
  force:
    default: false
    description:
    - >-
      Download the chart even if it is there, which is always a change. An unpacked one of
      another version needs this.
    type: bool
  pass_credentials:
    default: false
    description:
    - Send the user and the password also to other hosts that the repository names.
    type: bool
  plain_http:
    default: false
    description:
    - Reach the chart's registry by plain HTTP.
    type: bool
  provenance:
    default: false
    description:
    - Fetch the chart's provenance file too.
    type: bool
  repo_password:
    aliases:
    - password
    - chart_repo_password
    description:
    - The password that goes with C(repo_username).
    type: str
  repo_url:
    aliases:
    - url
    - chart_repo_url
    description:
    - The URL of a repository that need not have been added.
    type: str
  repo_username:
    aliases:
    - username
    - chart_repo_username
    description:
    - The user for the chart's server.
    type: str
  skip_tls_certs_check:
    aliases:
    - insecure_skip_tls_verify
    default: false
    description:
    - Do not check the server's certificate.
    type: bool
  untar_chart:
    default: false
    description:
    - Unpack the chart into a folder of its name.
    type: bool
  verify_chart:
    default: false
    description:
    - Check the chart's signature.
    type: bool
  verify_chart_keyring:
    description:
    - The public keys to check the chart's signature against.
    type: path
short_description: Download a chart, and perhaps unpack it
"""

EXAMPLES = r"""
- name: Download a chart and unpack it
  ferrokube.core.helm_pull:
    chart_ref: web
    repo_url: https://charts.example.com
    chart_version: 1.4.2
    untar_chart: true
    destination: charts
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
msg:
  description:
  - A note that the chart was there already, if it was.
  returned: when it applies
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
