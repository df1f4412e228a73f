# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Under the switch, other collections reach this when they borrow kubernetes.core's action of the same name."""

from __future__ import annotations

from .k8s import ActionModule

__all__ = ["ActionModule"]
