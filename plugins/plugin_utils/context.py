# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The argument `_ferrokube_context`: what a plugin tells the binary about a task, beside its options.

These types serve mypy alone, so no task imports this file.
"""

from __future__ import annotations

from typing import TypedDict


class PlaybookRun(TypedDict):
    """The run that a task on the controller belongs to. Its tasks share credentials and connections in `folder`."""

    # A private folder that Ansible removes when the run ends.
    folder: str
    # The id of Ansible's main process.
    process: int
    playbook_folder: str
    # The same for the forks that run one task together.
    task: str
    # The process id of the task's worker.
    fork: int


class Audience(TypedDict):
    """How the task's result will be shown."""

    # Whether the result may be printed although the task succeeds.
    is_printed: bool
    # Whether the task is an item of a loop, which the plugin masks by the secrets that the reply lists.
    masks_item: bool


class PruneSharing(TypedDict, total=False):
    """Who else in the run may use the prune set of a task."""

    # Whether another item of a loop may choose the same set.
    shares_with_items: bool
    # The objects that earlier tasks of the run have listed for a set of this name.
    listed: list[str]
    # Whether the reply is to name the objects that this task lists.
    wants_listed: bool


class Preview(TypedDict):
    """What the earlier tasks in check mode have foreseen."""

    # Each fact as JSON text, by its key.
    known: dict[str, str]
    # Whether Ansible runs with `--check`.
    is_whole_run: bool


class Context(TypedDict, total=False):
    """Each key is left out where it does not apply."""

    run: PlaybookRun
    display: Audience
    preview: Preview
    prune: PruneSharing
    # The task names a module of kubernetes.core, and so gets that collection's form of diff.
    switched: bool
    # The reply is to list the values of secret options, for Ansible to mask.
    registers_secrets: bool
    # The folder for helm's temporary files.
    scratch: str
    # The variables of the task's `environment` that are kept off the command line.
    secret_variables: dict[str, str]
    # The environment variables that have set a connection's options, by the options' names.
    variables: dict[str, str]
