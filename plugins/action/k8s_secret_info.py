# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
# Generated from the Rust source by `make docs`.
"""The action of k8s.py under a module's own name, by which Ansible loads it once and other collections borrow it."""

from __future__ import annotations

from .k8s import ActionModule

__all__ = ["ActionModule"]
