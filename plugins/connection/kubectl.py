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

import base64  # noqa: E402
import os  # noqa: E402
from typing import Any  # noqa: E402

from ansible.errors import AnsibleError, AnsibleFileNotFound  # noqa: E402
from ansible.plugins.connection import ConnectionBase  # noqa: E402
from ansible.utils.display import Display  # noqa: E402

from ..plugin_utils import binary  # noqa: E402

Json = dict[str, Any]
# These begin with the name of the transport. A plugin that extends this one has its own, as in `oc_pod`.
PREFIXED = ("pod", "container", "namespace", "extra_args", "kubeconfig", "context", "host", "username", "password")
PLAIN = ("client_cert", "client_key", "ca_cert", "validate_certs")


class Connection(ConnectionBase):
    transport = "kubectl"
    has_pipelining = True
    _host_variables: Json | None = None

    def set_options(self, task_keys: Any = None, var_options: Any = None, direct: Any = None) -> None:
        super().set_options(task_keys=task_keys, var_options=var_options, direct=direct)
        self._host_variables = var_options

    def _connect(self) -> Connection:
        self._connected = True
        return self

    def exec_command(self, cmd: str, in_data: bytes | None = None, sudoable: bool = False) -> tuple[int, bytes, bytes]:
        super().exec_command(cmd, in_data=in_data, sudoable=sudoable)
        argv = [self._play_context.executable, "-c", cmd]
        reply = self._ask("EXEC", {"run": {"argv": argv, "input": base64.b64encode(in_data or b"").decode()}})
        if reply.get("failed"):
            # As from kubectl, so that a task can be retried until its Pod is up.
            return 1, b"", f"{reply['msg']}\n".encode()
        return reply["code"], base64.b64decode(reply["output"]), base64.b64decode(reply["errors"])

    def put_file(self, in_path: str, out_path: str) -> None:
        super().put_file(in_path, out_path)
        if not os.path.exists(in_path):
            raise AnsibleFileNotFound(f"file or module does not exist: {in_path}")
        self._carry("put", os.fsdecode(in_path), os.fsdecode(out_path))

    def fetch_file(self, in_path: str, out_path: str) -> None:
        super().fetch_file(in_path, out_path)
        self._carry("fetch", os.fsdecode(in_path), os.fsdecode(out_path))

    def close(self) -> None:
        self._connected = False

    def _carry(self, job: str, source: str, destination: str) -> None:
        reply = self._ask(f"{job.upper()} {source} TO {destination}", {job: {"from": source, "to": destination}})
        if reply.get("failed"):
            raise AnsibleError(f"failed to {job} the file {source} to {destination}: {reply['msg']}")

    def _ask(self, activity: str, job: Json) -> Json:
        options, from_variables = self._options_that_are_set()
        options["pod"] = options.get("pod") or self._play_context.remote_addr
        Display().vvv(activity, host=options["pod"])
        request: Json = {"_ferrokube_module": "kubectl", "plugin_options": options, "plugin_job": job}
        request = binary.with_context(binary.with_secret_options(binary.plain(request)), variables=from_variables)
        # A connection is not told its playbook's folder, and always starts in Ansible's own.
        request = binary.in_this_run(request, os.getcwd(), {})
        local_variables = f"{self.transport}_local_env_vars"
        environment = self.get_option(local_variables) if self.has_option(local_variables) else None
        reply = binary.run_here(request, environment or {})
        for warning in reply.get("warnings", []):
            Display().warning(warning)
        return reply

    def _options_that_are_set(self) -> tuple[Json, dict[str, str]]:
        """Those of the binary, and the environment variables that any of them came from."""
        names = {f"{self.transport}_{name}": name for name in PREFIXED} | {name: name for name in PLAIN}
        names[f"{self.transport}_token"] = "api_key"
        options: Json = {}
        from_variables = {}
        # A plugin that extends this one may lack some.
        for name in filter(self.has_option, names):
            value = self.get_option(name)
            origin = str(self.get_option_and_origin(name, hostvars=self._host_variables)[1])
            # The default is an empty text too, and only one that the user has given is the binary's to judge.
            if value != "" or (origin != "default" and name != "validate_certs"):
                options[names[name]] = value
            if origin.startswith("env: "):
                from_variables[names[name]] = origin.removeprefix("env: ")
        return options, from_variables
