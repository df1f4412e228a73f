# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The connection `kubectl`."""

from __future__ import annotations

DOCUMENTATION = r"""
name: kubectl
short_description: Run tasks in a container of a Pod
description:
  - Runs commands and carries files over the cluster's exec stream, so the controller needs no kubectl.
  - The container needs C(/bin/sh) and C(dd), and to take a file also C(mv), C(rm) and C(wc).
  - Tasks run as the container's own user, whatever C(ansible_user) says.
  - The other C(K8S_AUTH_*) variables of the modules apply too, such as E(K8S_AUTH_IMPERSONATE_USER).
notes:
  - To replace a file, the container also needs C(stat) and C(chmod).
  - The cluster, the namespace and the container are chosen as by kubectl. A Pod that cannot be reached gives the exit
    code 1 and the cause.
  - Files of any size are streamed. In either direction a file is written beside its destination, and replaces nothing
    until all of it has come.
  - O(kubectl_extra_args) takes kubectl's flags for the namespace, the container, the kubeconfig, the context, the
    server, TLS, credentials, impersonation and C(--request-timeout). Any other flag that could choose a cluster or a
    user, such as C(--user), is refused.
author:
  - The ferrokube project (!UNKNOWN)
options:
  kubectl_pod:
    description: The Pod, or a workload such as C(deploy/web). The default is the host's address.
    default: ""
    vars:
      - name: ansible_kubectl_pod
    env:
      - name: K8S_AUTH_POD
  kubectl_container:
    description: The container. The default is the one that the Pod's annotation names, or else its first.
    default: ""
    vars:
      - name: ansible_kubectl_container
    env:
      - name: K8S_AUTH_CONTAINER
  kubectl_namespace:
    description: The Pod's namespace. The default is the context's.
    default: ""
    vars:
      - name: ansible_kubectl_namespace
    env:
      - name: K8S_AUTH_NAMESPACE
  kubectl_extra_args:
    description:
      - Those of kubectl's flags that choose the cluster, the user or the container, such as C(--as=deploy).
    default: ""
    vars:
      - name: ansible_kubectl_extra_args
    env:
      - name: K8S_AUTH_EXTRA_ARGS
  kubectl_local_env_vars:
    description: Variables for the connection's own process, such as E(HTTPS_PROXY), and for a credential plugin.
    type: dict
    default: {}
    vars:
      - name: ansible_kubectl_local_env_vars
  kubectl_kubeconfig:
    description: The path of a kubeconfig, or the configuration itself as a dictionary.
    default: ""
    vars:
      - name: ansible_kubectl_kubeconfig
      - name: ansible_kubectl_config
    env:
      - name: K8S_AUTH_KUBECONFIG
  kubectl_context:
    description: The kubeconfig context to use in place of the current one.
    default: ""
    vars:
      - name: ansible_kubectl_context
    env:
      - name: K8S_AUTH_CONTEXT
  kubectl_host:
    description: The URL of the API server.
    default: ""
    vars:
      - name: ansible_kubectl_host
      - name: ansible_kubectl_server
    env:
      - name: K8S_AUTH_HOST
      - name: K8S_AUTH_SERVER
  kubectl_username:
    description: The user for HTTP basic authentication.
    default: ""
    vars:
      - name: ansible_kubectl_username
      - name: ansible_kubectl_user
    env:
      - name: K8S_AUTH_USERNAME
  kubectl_password:
    description: The password that goes with O(kubectl_username).
    default: ""
    vars:
      - name: ansible_kubectl_password
    env:
      - name: K8S_AUTH_PASSWORD
  kubectl_token:
    description: A bearer token.
    vars:
      - name: ansible_kubectl_token
      - name: ansible_kubectl_api_key
    env:
      - name: K8S_AUTH_TOKEN
      - name: K8S_AUTH_API_KEY
  client_cert:
    description: A PEM file with a client certificate.
    default: ""
    aliases: [kubectl_cert_file]
    vars:
      - name: ansible_kubectl_cert_file
      - name: ansible_kubectl_client_cert
    env:
      - name: K8S_AUTH_CERT_FILE
  client_key:
    description: A PEM file with the key of O(client_cert).
    default: ""
    aliases: [kubectl_key_file]
    vars:
      - name: ansible_kubectl_key_file
      - name: ansible_kubectl_client_key
    env:
      - name: K8S_AUTH_KEY_FILE
  ca_cert:
    description: A PEM file of the authorities that the server's certificate is checked against.
    default: ""
    aliases: [kubectl_ssl_ca_cert]
    vars:
      - name: ansible_kubectl_ssl_ca_cert
      - name: ansible_kubectl_ca_cert
    env:
      - name: K8S_AUTH_SSL_CA_CERT
  validate_certs:
    description: Whether to check the server's certificate. It is checked unless the kubeconfig says otherwise.
    default: ""
    aliases: [kubectl_verify_ssl]
    vars:
      - name: ansible_kubectl_verify_ssl
      - name: ansible_kubectl_validate_certs
    env:
      - name: K8S_AUTH_VERIFY_SSL
"""

EXAMPLES = r"""
- name: Look into a Pod
  hosts: web
  gather_facts: false
  connection: ferrokube.core.kubectl
  vars:
    ansible_kubectl_namespace: shop
    ansible_kubectl_pod: deploy/web
  tasks:
    - name: Read which system it has
      ansible.builtin.raw: cat /etc/os-release
      changed_when: false
"""

# ansible-test wants the documentation before the imports.
# ruff: noqa: E402
import base64
import os
from typing import Any

from ansible.errors import AnsibleError, AnsibleFileNotFound
from ansible.plugins.connection import ConnectionBase
from ansible.utils.display import Display

from ..plugin_utils import ansible_internals, binary
from ..plugin_utils.binary import Json

# In the plugin's options these begin with the transport's name. A plugin that extends this one has its own: `oc_pod`.
PREFIXED_OPTIONS = (
    "pod",
    "container",
    "namespace",
    "extra_args",
    "kubeconfig",
    "context",
    "host",
    "username",
    "password",
)
UNPREFIXED_OPTIONS = ("client_cert", "client_key", "ca_cert", "validate_certs")


class Connection(ConnectionBase):
    transport = "kubectl"
    has_pipelining = True
    _host_variables: Json | None = None

    def set_options(self, task_keys: Any = None, var_options: Any = None, direct: Any = None) -> None:
        super().set_options(task_keys=task_keys, var_options=var_options, direct=direct)
        # Older releases of Ansible need these again to tell where an option came from.
        self._host_variables = var_options

    def _connect(self) -> Connection:
        # There is nothing to open: each command runs the binary, which connects by itself.
        self._connected = True
        return self

    def exec_command(self, cmd: str, in_data: bytes | None = None, sudoable: bool = False) -> tuple[int, bytes, bytes]:
        super().exec_command(cmd, in_data=in_data, sudoable=sudoable)
        argv = [ansible_internals.play_context_of(self).executable, "-c", cmd]
        reply = self._run_job("EXEC", {"run": {"argv": argv, "input": base64.b64encode(in_data or b"").decode()}})
        if reply.get("failed"):
            # As from kubectl, so that a task can be retried until its Pod is up.
            return 1, b"", f"{reply['msg']}\n".encode()
        return reply["code"], base64.b64decode(reply["output"]), base64.b64decode(reply["errors"])

    def put_file(self, in_path: str, out_path: str) -> None:
        super().put_file(in_path, out_path)
        if not os.path.exists(in_path):
            raise AnsibleFileNotFound(f"file or module does not exist: {in_path}")
        self._transfer("put", os.fsdecode(in_path), os.fsdecode(out_path))

    def fetch_file(self, in_path: str, out_path: str) -> None:
        super().fetch_file(in_path, out_path)
        self._transfer("fetch", os.fsdecode(in_path), os.fsdecode(out_path))

    def close(self) -> None:
        self._connected = False

    def _transfer(self, direction: str, source: str, destination: str) -> None:
        job = {direction: {"from": source, "to": destination}}
        reply = self._run_job(f"{direction.upper()} {source} TO {destination}", job)
        if reply.get("failed"):
            raise AnsibleError(f"failed to {direction} the file {source} to {destination}: {reply['msg']}")

    def _run_job(self, description: str, job: Json) -> Json:
        """The binary's reply to a command or a transfer. `description` is shown at -vvv."""
        play_context = ansible_internals.play_context_of(self)
        options = self._given_options()
        options["pod"] = options.get("pod") or play_context.remote_addr
        Display().vvv(description, host=options["pod"])

        request = binary.to_json_types({"_ferrokube_module": "kubectl", "plugin_options": options, "plugin_job": job})
        request = binary.with_secret_registration(request)
        request = binary.with_context(request, {"variables": self._option_variables()})
        request = binary.with_trace(request, no_log=bool(play_context.no_log))
        # A connection is not told its playbook's folder, and always starts in Ansible's own.
        request = binary.with_playbook_run(request, os.getcwd(), {})
        reply = binary.run_here(request, self._local_environment())
        for warning in reply.get("warnings", []):
            Display().warning(warning)
        return reply

    def _binary_names(self) -> dict[str, str]:
        """The binary's name for each of the plugin's options that it takes."""
        names = {f"{self.transport}_{name}": name for name in PREFIXED_OPTIONS}
        names |= {name: name for name in UNPREFIXED_OPTIONS}
        names[f"{self.transport}_token"] = "api_key"
        # A plugin that extends this one may lack some.
        return {option: name for option, name in names.items() if self.has_option(option)}

    def _given_options(self) -> Json:
        """The options that the user has set, by the binary's names."""
        return {
            name: self.get_option(option) for option, name in self._binary_names().items() if self._is_given(option)
        }

    def _is_given(self, option: str) -> bool:
        if self.get_option(option) != "":
            return True
        # The default is an empty text too, and only one that the user has given is the binary's to judge.
        is_default = ansible_internals.option_is_default(self, option, self._host_variables)
        return not is_default and option != "validate_certs"

    def _option_variables(self) -> dict[str, str]:
        """The environment variables that have set options, by the binary's names for those options."""
        variables = {}
        for option, name in self._binary_names().items():
            if variable := ansible_internals.option_environment_variable(self, option, self._host_variables):
                variables[name] = variable
        return variables

    def _local_environment(self) -> Json:
        option = f"{self.transport}_local_env_vars"
        if not self.has_option(option):
            return {}
        return self.get_option(option) or {}
