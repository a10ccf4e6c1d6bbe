"""Defines the options that commands share: Ansible's usual ones, and the form of the output."""

import functools
import os
from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Any

import click
import jmespath

from ansible_collections.tffleet.tensorflow.plugins.module_utils.errors import FleetError

if TYPE_CHECKING:
    from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.internals.scope import Scope

Command = Callable[..., Any]


@dataclass(frozen=True)
class Fleet:
    """These options say which hosts are meant, and how to reach them."""

    inventory: tuple[str, ...] = ()
    limit: str | None = None
    extra_vars: tuple[str, ...] = ()
    user: str | None = None
    private_key: str | None = None
    forks: int | None = None
    become: bool = False
    ask_pass: bool = False
    ask_become_pass: bool = False
    become_password_file: str | None = None
    vault_id: tuple[str, ...] = ()
    vault_password_file: tuple[str, ...] = ()
    ask_vault_pass: bool = False
    check: bool = False
    verbose: int = 0

    def arguments(self) -> list[str]:
        """Return the options for ansible-playbook. Each value is joined to its option, so that none can become one."""
        words = ["-" + "v" * (self.verbose - 1)] if self.verbose > 1 else []
        for field in fields(self):
            option, value = f"--{field.name.replace('_', '-')}", getattr(self, field.name)
            if value is True:
                words.append(option)
            elif value and field.name != "verbose":
                words += [f"{option}={item}" for item in (value if isinstance(value, tuple) else [value])]
        return words

    def open(self) -> "Scope":
        # Not above, so that a command without hosts starts without Ansible.
        from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.inventory.opening import open_inventory
        from tffleet.passwords import asks_for_vault, remembered_prompts

        vault = (self.vault_id, self.vault_password_file, asks_for_vault(self))
        with remembered_prompts():
            return open_inventory(self.inventory, self.limit, self.extra_vars, *vault)


@dataclass(frozen=True)
class Output:
    json: bool = False
    query: Any = None  # a compiled JMESPath expression

    @property
    def for_scripts(self) -> bool:
        return self.json or self.query is not None


def _compile_query(context: click.Context, parameter: click.Parameter, text: str | None) -> Any:
    try:
        return None if text is None else jmespath.compile(text)
    except jmespath.exceptions.JMESPathError as error:
        raise click.BadParameter(str(error)) from error


class _PasswordFile(click.Path):
    """Ansible runs on a terminal of its own, where it would wait for ever on standard input."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> str:
        if not os.path.isfile(value):
            self.fail(f"{value} is not a file.", param, ctx)
        return str(os.path.realpath(value) if value.startswith("/dev/") else os.path.abspath(value))


def _complete_limit(context: click.Context, parameter: click.Parameter, typed: str) -> list[str]:
    try:
        inventory = Fleet(inventory=context.params.get("inventory") or ()).open().inventory
    except FleetError:
        return []
    done, comma, start = typed.rpartition(",")
    return [done + comma + name for name in [*inventory.groups, *inventory.hosts] if name.startswith(start)]


def _bundled(name: str, bundle: type[Any], *options: Callable[[Command], Command]) -> Callable[[Command], Command]:
    """Return a decorator that adds these options, and passes their values as one argument."""

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def with_bundle(**given: Any) -> Any:
            values = {field.name: given.pop(field.name) for field in fields(bundle)}
            return command(**given, **{name: bundle(**values)})

        decorated: Command = with_bundle
        for option in reversed(options):
            decorated = option(decorated)
        return decorated

    return decorate


fleet_options = _bundled(
    "fleet",
    Fleet,
    click.option(
        "-i", "--inventory", multiple=True, type=click.Path(readable=False), help="A file, folder or host list."
    ),
    click.option(
        "-l",
        "--limit",
        metavar="PATTERN",
        shell_complete=_complete_limit,
        help="Only these hosts, such as 'gruenau[2-4]'.",
    ),
    click.option("-e", "--extra-vars", multiple=True, metavar="KEY=VALUE", help="A setting for all hosts, or @FILE."),
    click.option("-u", "--user", help="Connect as this user."),
    click.option("--private-key", type=click.Path(), help="Connect with this key."),
    click.option("-f", "--forks", type=click.IntRange(1), metavar="N", help="Work on this many hosts at once."),
    click.option("-b", "--become", is_flag=True, help="Work as root on the hosts."),
    click.option("-k", "--ask-pass", is_flag=True, help="Ask for the SSH password."),
    click.option("-K", "--ask-become-pass", is_flag=True, help="Ask for the sudo password."),
    click.option("--become-password-file", type=_PasswordFile(), help="A file with the sudo password."),
    click.option("--vault-id", multiple=True, metavar="LABEL@SOURCE", help="A vault's password: a file, or `prompt`."),
    click.option(
        "--vault-password-file", multiple=True, type=_PasswordFile(), help="A file with the vault's password."
    ),
    click.option("-J", "--ask-vault-pass", is_flag=True, help="Ask for the vault's password."),
    click.option("-C", "--check", is_flag=True, help="Say what would change, and change nothing."),
    click.option("-v", "--verbose", count=True, help="Show Ansible's output too; repeat for more."),
)
output_options = _bundled(
    "output",
    Output,
    click.option("--json", is_flag=True, help="Print JSON."),
    click.option("--query", metavar="JMESPATH", callback=_compile_query, help="Print this part of the JSON."),
)
