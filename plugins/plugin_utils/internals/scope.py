"""Reaches into Ansible's inventory, variables, options and vault secrets."""

import copy
import functools
import inspect
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ansible import constants, context
from ansible.inventory.helpers import sort_groups
from ansible.inventory.manager import InventoryManager
from ansible.parsing import vault
from ansible.plugins.inventory import BaseInventoryPlugin
from ansible.plugins.loader import inventory_loader
from ansible.utils.context_objects import CLIArgs
from ansible.utils.vars import load_extra_vars
from ansible.vars.hostvars import HostVars
from ansible.vars.manager import VariableManager
from ansible.vars.plugins import get_vars_from_path


@dataclass(frozen=True)
class Scope:
    inventory: Any
    variable_manager: Any
    loader: Any
    play: Any = None
    task: Any = None

    @property
    def sources(self) -> list[str]:
        """Return the inventory's files, folders and lists of hosts."""
        return list(self.inventory._sources)

    @property
    def hosts(self) -> list[Any]:
        """Return Ansible's Host objects inside the limit."""
        return list(self.inventory.get_hosts("all"))

    @property
    def has_secrets(self) -> bool:
        return bool(self.loader._vault.secrets)


class Inventory(InventoryManager):
    def _fetch_inventory_plugins(self) -> list[Any]:
        """Put our reader first, whatever ansible.cfg says."""
        return [inventory_loader.get("tffleet.tensorflow.as_saved"), *super()._fetch_inventory_plugins()]


def option(name: str) -> Any:
    """Return an option of ansible-playbook's command line."""
    return context.CLIARGS.get(name)


def set_option(name: str, value: object) -> None:
    options = copy.copy(context.CLIARGS)  # their class is a singleton, so calling it makes no new one
    options._store = {**options._store, name: value}
    context.CLIARGS = options


def new_variable_manager(inventory: Any, loader: Any, extra_vars: Sequence[str]) -> Any:
    context.CLIARGS = CLIArgs({**context.CLIARGS, "extra_vars": list(extra_vars)})
    load_extra_vars.extra_vars = None  # Ansible keeps the first that it read
    variable_manager = VariableManager(loader=loader, inventory=inventory)
    HostVars(inventory, variable_manager, loader)  # registers itself, for templates that use hostvars
    return variable_manager


def unlock(loader: Any, vault_ids: list[str], password_files: Sequence[str], ask: bool) -> None:
    secrets = []
    if vault_ids or password_files or ask or constants.DEFAULT_VAULT_PASSWORD_FILE:
        from ansible.cli import CLI  # on import it exits unless the standard streams block and the locale is UTF-8

        _forget_secrets()
        secrets = CLI.setup_vault_secrets(loader, vault_ids, list(password_files), ask, auto_prompt=False)
    elif hasattr(vault, "VaultSecretsContext"):
        _forget_secrets()
        vault.VaultSecretsContext.initialize(vault.VaultSecretsContext([]))
    loader.set_vault_secrets(secrets)


def _forget_secrets() -> None:
    """Let vault secrets be set again. Since 2.19 Ansible takes them only once in a process."""
    if hasattr(vault, "VaultSecretsContext"):
        vault.VaultSecretsContext._current = None


def check_patterns(check: Callable[[int, str], None]) -> None:
    """From now on each of Ansible's readers calls `check` with its count of hosts before it expands a range."""
    # Since 2.19 the readers' common base is a private class above this one.
    base: Any = next(kind for kind in BaseInventoryPlugin.__mro__ if "_expand_hostpattern" in vars(kind))
    expand = inspect.unwrap(base._expand_hostpattern)

    @functools.wraps(expand)
    def checked(reader: Any, pattern: str) -> Any:
        check(len(reader.inventory.hosts), str(pattern))
        return expand(reader, pattern)

    base._expand_hostpattern = checked


@dataclass(frozen=True, eq=False)
class Assignment:
    key: str  # as Ansible holds it, with its place in a file
    value: Any
    scope: str  # "group gpu", "extra vars"
    sources: tuple[str, ...] = ()  # where it may be written, for when Ansible has not noted that
    group: Any = None


Layer = list[Assignment]  # of equal precedence but for the order of groups; later ones win


class Layers:
    """This keeps the sources of a host's variables apart, in Ansible's order of precedence.

    `hostvars` has only the winner, which hides where a value came from and that two groups disagree.
    """

    def __init__(self, scope: Scope, is_wanted: Callable[[object], bool]) -> None:
        inventory, loader, play, task = scope.inventory, scope.loader, scope.play, scope.task
        self._inventory, self._variables, self._loader = inventory, scope.variable_manager, loader
        self._play, self._task, self._is_wanted = play, task, is_wanted
        self._files = tuple(path for path in inventory._inventory.processed_sources if path and os.path.isfile(path))
        self._folders = {
            "inventory": [_folder_of(source) for source in scope.sources if _is_path(source)],
            "play": _playbook_folders(loader, task),
        }
        self._group_assignments: dict[tuple[str, str | None], Layer] = {}
        self._defaults = _role_defaults(play, task)
        self._below = self._layer(self._defaults, "role defaults")
        self._play_layer = self._of_play()
        self._above = [self._layer(_parameters(task), "role parameters"), self._extra()]

    @property
    def vary_by_host(self) -> bool:
        """Tell whether the play names a file of variables by a template, which only Ansible's own merge can follow."""
        return self._play is not None and "{{" in str(self._play.get_vars_files())

    def of_groups(self, groups: Sequence[Any]) -> list[Layer]:
        """Return the layers that all hosts in exactly these groups have in common."""
        members = {
            "all": [self._inventory.groups["all"]],
            "groups": sort_groups([group for group in groups if group.name != "all"]),
        }
        layers = [self._below]
        for entry in constants.VARIABLE_PRECEDENCE:  # all_inventory, groups_plugins_play, ...
            who, _, where = entry.partition("_")
            folders = [None] if where == "inventory" else self._folders.get(where.removeprefix("plugins_"), [])
            for folder in folders:
                layers.append([item for group in members.get(who, []) for item in self._of_group(group, folder)])
        return layers

    def above_groups(self, host: Any) -> Iterator[Assignment]:
        yield from self._layer(host.vars, "host", self._files)
        for folder in self._folders["inventory"] + self._folders["play"]:
            yield from self._from_plugins(host, folder, "host")
        yield from self._play_layer
        yield from self._layer(self._variables._vars_cache.get(host.name, {}), "include_vars")
        yield from self._layer(self._variables._nonpersistent_fact_cache.get(host.name, {}), "set_fact")
        for layer in self._above:
            yield from layer

    def _of_group(self, group: Any, folder: str | None) -> Layer:
        if (group.name, folder) not in self._group_assignments:
            scope = f"group {group.name}"
            self._group_assignments[group.name, folder] = (
                self._layer(group.vars, scope, self._files, group)
                if folder is None
                else self._from_plugins(group, folder, scope, group)
            )
        return self._group_assignments[group.name, folder]

    def _from_plugins(self, entity: Any, folder: str, scope: str, group: Any = None) -> Layer:
        values = get_vars_from_path(self._loader, folder, [entity], "task")
        if not any(map(self._is_wanted, values)):
            return []
        files = self._loader.find_vars_files(os.path.join(folder, "group_vars" if group else "host_vars"), entity.name)
        return self._layer(values, scope, tuple(map(os.path.abspath, files)), group)

    def _layer(self, values: Mapping[str, Any], scope: str, sources: tuple[str, ...] = (), group: Any = None) -> Layer:
        return [Assignment(key, values[key], scope, sources, group) for key in values if self._is_wanted(key)]

    def _of_play(self) -> Layer:
        if self._play is None and self._task is None:
            return []
        values = self._variables.get_vars(play=self._play, task=self._task, include_hostvars=False)
        own = {name: value for name, value in values.items() if self._defaults.get(name, self) is not value}
        # A play may repeat a default, and True is True.
        return self._layer({**(self._play.get_vars() if self._play else {}), **own}, "play vars")

    def _extra(self) -> Layer:
        options = option("extra_vars") or ()
        sources = [os.path.abspath(os.path.expanduser(text[1:])) if text[:1] == "@" else text for text in options]
        return self._layer(self._variables.extra_vars, "extra vars", tuple(map(str, sources)))


def _is_path(source: str | None) -> bool:
    return source is not None and ("," not in source or os.path.exists(source))


def _folder_of(source: str) -> str:
    return source if os.path.isdir(source) else os.path.dirname(source)


def _playbook_folders(loader: Any, task: Any) -> list[str]:
    if task is None or constants.PLAYBOOK_VARS_ROOT == "top":
        return [loader.get_basedir()]
    folders: list[str] = task.get_search_path()
    return folders if constants.PLAYBOOK_VARS_ROOT == "all" else folders[:1]


def _role_defaults(play: Any, task: Any) -> dict[str, Any]:
    defaults: dict[str, Any] = {}
    for role in play.roles if play else ():
        defaults |= role.get_default_vars()
    if task and task._role:
        defaults |= task._role.get_default_vars(dep_chain=task.get_dep_chain())
    return defaults


def _parameters(task: Any) -> dict[str, Any]:
    if task is None:
        return {}
    return {**(task._role.get_role_params(task.get_dep_chain()) if task._role else {}), **task.get_include_params()}
