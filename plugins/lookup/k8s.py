# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The lookup `k8s`. Its documentation is in k8s.yml."""

from __future__ import annotations

import os
from typing import Any

from ansible.errors import AnsibleLookupError
from ansible.plugins.lookup import LookupBase

from ..plugin_utils.jinja_plugins import run_lookup


class LookupModule(LookupBase):
    def run(self, terms: list[Any], variables: dict[str, Any] | None = None, **options: Any) -> list[Any]:
        if terms:
            raise AnsibleLookupError("The lookup k8s takes no unnamed argument; give kind and resource_name by name.")
        request: dict[str, Any] = {"lookup": options}
        files = [options[name] for name in ("src", "kubeconfig") if isinstance(options.get(name), str)]
        if files:
            # Imported on demand: each task is a new process, and pays for every import.
            from ..plugin_utils.vault import carried

            paths = (os.path.expanduser(os.path.expandvars(path)) for path in files)
            request["_ferrokube_files"] = carried(self._loader, {path: path for path in paths})
        return list(run_lookup(self, variables, "k8s_lookup", request)["found"])
