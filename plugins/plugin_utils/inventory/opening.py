"""Opens an inventory inside this process, as ansible-playbook would."""

import contextlib
import io
import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from ansible import constants
from ansible.errors import AnsibleError
from ansible.inventory.data import InventoryData
from ansible.parsing.dataloader import DataLoader

from ...module_utils.errors import FleetError
from ..internals.loader import explanation
from ..internals.scope import Inventory, Scope, new_variable_manager, unlock
from .limit import expand_ranges
from .saved import parse_as_saved, read_as_saved

_PLAYBOOKS = Path(__file__).parents[3] / "playbooks"


def open_inventory(
    sources: Sequence[str] = (),
    limit: str | None = None,
    extra_vars: Sequence[str] = (),
    vault_ids: Sequence[str] = (),
    vault_password_files: Sequence[str] = (),
    ask_vault_pass: bool = False,
) -> Scope:
    """Open the inventory with ansible-playbook's options as typed. Ansible's plugin loader must be initialised."""
    resolved = [_resolved(str(source)) for source in sources or constants.DEFAULT_HOST_LIST]
    loader = DataLoader()
    with _reported("The vault's password cannot be read", "Check --vault-id and --vault-password-file."):
        unlock(loader, [*constants.DEFAULT_VAULT_IDENTITY_LIST, *vault_ids], vault_password_files, ask_vault_pass)
    with _reported("The inventory cannot be read", "Correct the file, or give the password of its vault."):
        inventory = _Inventory(loader, resolved)
    if not inventory.hosts:
        remedy = "Add a host to it. In a folder, ansible-core 2.16 skips *.ini: name such a file itself."
        raise FleetError("bad-setting", f"The inventory {', '.join(resolved)} has no hosts.", remedy)
    with _reported("The extra vars cannot be read", "Write -e NAME=VALUE, -e '{NAME: VALUE}' or -e @FILE."):
        read_as_saved(loader, extra_vars)
        variable_manager = new_variable_manager(inventory, loader, extra_vars)
    loader.set_basedir(str(_PLAYBOOKS))  # or the current folder's group_vars would count, unlike in a play
    with _reported(f"The limit {limit} cannot be applied", "Name hosts or groups of the inventory."):
        inventory.subset(expand_ranges(limit, inventory.hosts, inventory.groups) if limit else None)
        hosts = inventory.get_hosts("all")
    if not hosts:
        raise FleetError(
            "bad-setting",
            f"The limit {limit} matches no host in the inventory {', '.join(resolved)}.",
            f"Name some of its hosts, such as {next(iter(inventory.hosts))}, or groups: "
            f"{', '.join([name for name in inventory.groups if name != 'ungrouped'][:12])}.",
        )
    return Scope(inventory, variable_manager, loader)


def canonical_sources(sources: Iterable[str]) -> list[str]:
    """Return what identifies an inventory, by whichever paths and in whichever order its sources were given."""
    return sorted(os.path.realpath(source) if os.path.exists(source) else source for source in sources)


class _Inventory(Inventory):
    def parse_source(self, source: str, cache: bool = False) -> bool:
        """Raise one error with the reason, where Ansible would warn once for each of its readers and go on."""
        if not os.path.isfile(source):
            return bool(super().parse_source(source, cache))
        parsed = False
        with contextlib.redirect_stderr(io.StringIO()) as warnings, contextlib.suppress(AnsibleError):
            parsed = super().parse_source(source, cache)
        if parsed:
            sys.stderr.write(warnings.getvalue())
            return True
        reason = " ".join(warnings.getvalue().split())
        try:
            parse_as_saved(InventoryData(), self._loader, source)
        except AnsibleError as error:
            reason = explanation(error)
        raise FleetError(
            "bad-setting",
            f"The inventory {source} does not parse: {reason}",
            "Correct the file; docs/inventories.md has examples in YAML and INI.",
        )


def _resolved(source: str) -> str:
    path = os.path.abspath(os.path.expanduser(source))
    if os.path.exists(path):
        return path
    if "," in source:
        return source
    raise FleetError(
        "bad-setting", f"The inventory {path} does not exist.", "Name an inventory file or folder with -i."
    )


@contextlib.contextmanager
def _reported(what: str, remedy: str) -> Iterator[None]:
    try:
        with contextlib.redirect_stdout(sys.stderr):
            yield
    except AnsibleError as error:
        raise FleetError("bad-setting", f"{what}: {explanation(error)}", remedy) from error
