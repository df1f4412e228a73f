# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Masks the secrets in a result or a loop's item. No function changes its argument, except `replace`."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any

MASK = "********"
# As in the binary's messages, a shorter text would be found within other words by chance.
SHORTEST_SECRET = 4
# Ansible shows an item without running the binary for it, so this much of Kubernetes has to be known here.
# An annotation of a Secret may hold a copy of its values.
SECRET_FIELDS = {
    "Secret": (("data",), ("stringData",), ("metadata", "annotations")),
    "TokenRequest": (("status", "token"),),
    "TokenReview": (("spec", "token"),),
}
SECRET_KEY = re.compile(r"(?i)(password|passwd|token|secret|credentials?|api_key|key-data|values|stringData)$")
NAME_KEY = re.compile(r"(?i)^((\w+_)?(name|namespace|context)|kind|api_?version)$")
URL_LOGIN = re.compile(r"(?<=://)[^/@\s]+(?=@)")

# Given a scalar and the key that it lies under, whether to mask it.
IsSecret = Callable[[str, Any], bool]


def without_secret_fields(value: Any) -> Any:
    """`value` with the values of each Secret and each token that it holds masked."""
    if isinstance(value, list):
        # A call for each line of a long log would take longer than reading it.
        return [member if isinstance(member, str) else without_secret_fields(member) for member in value]
    if not isinstance(value, Mapping):
        return value
    kind = value.get("kind")
    if isinstance(kind, str) and kind in SECRET_FIELDS:
        for path in SECRET_FIELDS[kind]:
            value = _masked_at(value, path)
        return value
    # A list of thousands of objects is not searched field by field.
    if kind and "metadata" in value and "items" not in value and "objects" not in value:
        return value
    return {key: without_secret_fields(member) for key, member in value.items()}


def without_secret_keys(item: Any) -> Any:
    """`item` with all masked that lies under a key such as `password`, and the login in a URL."""
    if isinstance(item, str):
        return URL_LOGIN.sub(MASK, item)
    if isinstance(item, (list, tuple)):
        return [without_secret_keys(member) for member in item]
    if not isinstance(item, Mapping):
        return item
    # `dict2items` makes a value of each key.
    is_secret_entry = isinstance(item.get("key"), str) and SECRET_KEY.search(item["key"])
    masked = {}
    for key, member in item.items():
        if SECRET_KEY.search(str(key)) or (is_secret_entry and key == "value"):
            masked[key] = _all_masked(member)
        else:
            masked[key] = without_secret_keys(member)
    return masked


def without_secrets(item: Any, secrets: Iterable[str], public_names: Iterable[str]) -> Any:
    """`item` with each text and number masked that holds one of a task's `secrets`, or went into one."""
    long_secrets = {secret for secret in secrets if len(secret) >= SHORTEST_SECRET}
    # One search of this text finds a scalar that is a part of any secret.
    all_secrets = "\0".join(long_secrets)
    public = set(public_names)

    def is_secret(key: str, scalar: Any) -> bool:
        text = str(scalar).strip()
        if isinstance(scalar, bool) or len(text) < SHORTEST_SECRET or text in public or NAME_KEY.search(key):
            return False
        return text in long_secrets or text in all_secrets or any(secret in text for secret in long_secrets)

    return _masked_where(item, is_secret)


def names_only(item: Any) -> Any:
    """What can be shown of an item of which nothing is known: its names, or itself if it is a word."""
    if isinstance(item, (Mapping, list, tuple)):
        return _masked_where(item, lambda key, _scalar: not NAME_KEY.search(key))
    return MASK if re.search(r"\s", str(item)) else item


def replace(result: dict[str, Any], path: list[str], shown: str) -> None:
    """Puts `shown` in the place of the value at `path` in `result`, unless that is missing or empty."""
    parent: Any = None
    key: str | int = ""
    value: Any = result
    for step in path:
        key = int(step) if isinstance(value, list) else step
        parent = value
        try:
            value = parent[key]
        except (LookupError, TypeError):
            return
    if value:
        parent[key] = shown
        # Ansible repeats `stdout` and `stderr` as lists of lines.
        if isinstance(parent, dict) and f"{key}_lines" in parent:
            parent[f"{key}_lines"] = shown.splitlines()


def _masked_at(value: Any, path: tuple[str, ...]) -> Any:
    if not path:
        return _all_masked(value)
    if not isinstance(value, Mapping) or path[0] not in value:
        return value
    return {**value, path[0]: _masked_at(value[path[0]], path[1:])}


def _all_masked(value: Any) -> Any:
    return _masked_where(value, lambda _key, _scalar: True)


def _masked_where(value: Any, is_secret: IsSecret, key: str = "") -> Any:
    if isinstance(value, Mapping):
        return {name: _masked_where(member, is_secret, str(name)) for name, member in value.items()}
    if isinstance(value, (list, tuple)):
        return [_masked_where(member, is_secret, key) for member in value]
    return MASK if value is not None and is_secret(key, value) else value
