"""Lists the commands, and imports each only when it is asked for."""

import difflib
import importlib
from collections.abc import Sequence

import click

from ansible_collections.tffleet.tensorflow.plugins.module_utils.errors import FleetError
from tffleet.display.console import print_note
from tffleet.statuses import Status

# Each command's module in this package, in the order of the help.
_COMMANDS = {
    "init": "init",
    "plan": "plan",
    "facts": "plan",
    "build": "playbooks",
    "provision": "playbooks",
    "rollout": "playbooks",
    "update": "playbooks",
    "status": "playbooks",
    "history": "generations",
    "rollback": "generations",
    "release": "generations",
    "compare": "playbooks",
    "logs": "logs",
    "cancel": "playbooks",
    "report": "report",
    "check": "report",
    "packages": "audit",
    "sbom": "audit",
    "diagnose": "diagnose",
    "clean": "playbooks",
    "uninstall": "generations",
    "bundle": "playbooks",
}


class _Group(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        command: click.Command = getattr(importlib.import_module(f"tffleet.commands.{_COMMANDS[cmd_name]}"), cmd_name)
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if not ctx.resilient_parsing and (near := difflib.get_close_matches(args[0], _COMMANDS, 1)) not in (
            [],
            args[:1],
        ):
            ctx.fail(f"No such command {args[0]!r}. Did you mean {near[0]!r}?")
        return super().resolve_command(ctx, args)

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            return Status.BROKEN_PIPE  # click would exit with 1, which here means a failed build


@click.group(cls=_Group, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="tffleet")
def tffleet() -> None:
    """Build TensorFlow once for each kind of machine, and install it everywhere.

    Start with `tffleet init HOST...`. Each command has --help.

    Exit status: 0 all is well, 1 a build or install failed, 2 bad input or refused by the plan, 4 hosts are off.
    """


def run(arguments: Sequence[str]) -> int:
    try:
        return int(tffleet.main(arguments, prog_name="tffleet", standalone_mode=False) or Status.OK)
    except click.ClickException as error:
        error.show()
        return error.exit_code
    except click.Abort:
        print_note("interrupted", "yellow", "Builds that have begun go on. `tffleet build` attaches to them.", err=True)
        return Status.INTERRUPTED
    except (FleetError, OSError) as caught:
        from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.problems import on_controller

        failure = caught if isinstance(caught, FleetError) else on_controller(caught)
        print_note("error", "red", f"{failure.cause}: {failure.message}", failure.remedy, err=True)
        return Status.REFUSED
