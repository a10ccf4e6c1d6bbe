"""Reads `-l gruenau[2-4]` as people mean it. To Ansible it is positions 2 to 4 of whatever `gruenau` matches."""

import copy
import re
from collections.abc import Collection, Iterable
from typing import Any

from ansible.inventory.manager import split_host_pattern
from ansible.utils.display import Display

from ...module_utils.errors import FleetError
from ..internals.scope import option, set_option

_RANGE = re.compile(r"([!&]?)([^\[\]~@!&][^\[\]]*)\[([0-9]{1,9})([-:])([0-9]{1,9})\]([^\[\]]*)")


def expand_ranges(limit: str, hosts: Collection[str], groups: Collection[str]) -> str:
    """Return `limit` with each range of existing host names replaced by those names."""
    patterns = split_host_pattern(limit)
    expanded = [_expanded(pattern, hosts, groups) for pattern in patterns]
    return limit if expanded == patterns else ",".join(expanded)


def _expanded(pattern: str, hosts: Collection[str], groups: Collection[str]) -> str:
    match = _RANGE.fullmatch(pattern)
    if not match:
        return pattern
    operator, prefix, first, separator, last, suffix = match.groups()
    numbers = range(int(first), int(last) + 1)
    width = len(first) if first.startswith("0") else 0
    form = re.compile(f"{re.escape(prefix)}([0-9]+){re.escape(suffix)}")
    named = {
        int(found[1]): found[0]
        for found in map(form.fullmatch, hosts)
        if found and int(found[1]) in numbers and found[1] == str(int(found[1])).zfill(width)
    }
    could_be_slice = prefix in groups and not suffix
    if not named or (could_be_slice and not (numbers[0] in named and numbers[-1] in named)):
        return pattern
    names = [named[number] for number in sorted(named)]
    if could_be_slice and separator == ":":  # Ansible's documented slice; it has retired the form with a dash
        Display().warning(
            f"{pattern} means positions in the group {prefix}, counted from 0. "
            f"For the hosts {_some(names)}, write {prefix}[{first}-{last}]."
        )
        return pattern
    if len(names) < len(numbers):
        Display().warning(f"Of the {len(numbers)} hosts in {pattern}, the inventory has only {_some(names)}.")
    if operator == "&":  # Ansible intersects with each pattern in turn, so these must be one
        return f"&~({'|'.join(map(re.escape, names))})$"
    return ",".join(operator + name for name in names)


def expand_command_line(hosts: Collection[str], groups: Collection[str]) -> None:
    """Rewrite `--limit` before Ansible applies it. The options are private to Ansible, hence `check_limit`."""
    limit = option("subset")
    if limit and (expanded := expand_ranges(limit, hosts, groups)) != limit:
        set_option("subset", expanded)


def check_limit(inventory: Any, hosts: Iterable[str], limit: str | None = None) -> None:
    """Stop a play whose `hosts` (names) are not those that `limit` names; by default, the command line's limit."""
    limit = limit or option("subset")
    if not limit:
        return
    meant = copy.copy(inventory)
    meant.clear_caches()
    meant.subset(expand_ranges(limit, inventory.hosts, inventory.groups))
    named = _selection(meant)
    # A play may have fewer hosts than the limit, through its own pattern or a failure, so ask the inventory too.
    selected = _selection(inventory) | {name for name in hosts if name in inventory.hosts}
    if selected != named:
        raise FleetError(
            "bad-setting",
            f"The limit {limit} names {_some(sorted(named))}, but Ansible selected {_some(sorted(selected))}: "
            "it reads a range as positions in a group.",
            "Name the hosts one by one, or set ANSIBLE_VARS_ENABLED=host_group_vars,tffleet.tensorflow.limit_ranges.",
        )


def _selection(inventory: Any) -> set[str]:
    return {host.name for host in inventory.get_hosts("all", ignore_restrictions=True)}


def _some(names: list[str]) -> str:
    more = f" and {len(names) - 10} more" if len(names) > 10 else ""
    return (", ".join(names[:10]) or "no host") + more
