"""Provides the base of our action plugins, which check their arguments, make one call and return its result.

Ansible checks a module's arguments and not an action's. An action's are those that its module documents.
"""

import contextlib
import posixpath
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import yaml
from ansible.errors import AnsibleConnectionFailure
from ansible.module_utils.common.arg_spec import ArgumentSpecValidator
from ansible.plugins.action import ActionBase
from ansible.utils.display import Display

from ...module_utils.errors import FleetError, printable
from ...module_utils.redaction import read_at_start, redacted, withhold
from ..problems import on_controller
from .failures import failure_of
from .loader import plain
from .scope import Scope
from .timeouts import Limit, TimeLimits, bounded, keep_alive

_OURS = "tffleet.tensorflow."


class FleetAction(ActionBase):
    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        super().run(tmp, task_vars)
        self.variables = task_vars or {}
        self.host = str(self.variables.get("inventory_hostname"))
        self.check_mode, self.diff_mode = bool(self._task.check_mode), bool(self._task.diff)
        try:
            result = self.work(validated(type(self).__module__.rpartition(".")[2], plain(self._task.args)))
            return dict(plain(result))  # Ansible takes no enum in a result
        except FleetError as error:
            return error.as_result()
        except OSError as error:
            return on_controller(error).as_result()
        finally:
            if self._connection._shell.tmpdir:
                with contextlib.suppress(AnsibleConnectionFailure), self.waiting("probe"):
                    self._remove_tmp_path(self._connection._shell.tmpdir)

    def work(self, arguments: dict[str, Any]) -> dict[str, Any]:
        raise NotImplementedError

    @property
    def scope(self) -> Scope:
        manager = self._task.get_variable_manager()
        return Scope(manager._inventory, manager, self._loader, self._task.get_play(), self._task)

    @property
    def cohort(self) -> str:
        """Return a name that is the same on the hosts which run this task in lock step."""
        in_step = "linear" in self.scope.play.strategy or self.scope.play.strategy == "debug"
        return f"{self._task._uuid} {'' if in_step else self.host}"

    @property
    def peer(self) -> str:
        """Return the host at the other end of the task's connection."""
        return str(self._task.delegate_to or self.host)

    @contextlib.contextmanager
    def waiting(self, work: str, limit: Limit | None = None) -> Iterator[None]:
        """Bound the wait for the host. All that talks to a host does so inside this block."""
        keep_alive(self._connection)
        step = str(self._task.name or work).rpartition(" : ")[2]
        try:
            with bounded(self.peer, step, limit or TimeLimits.of(self.peer).limit(work)):
                yield
        except AnsibleConnectionFailure:
            self._connection._shell.tmpdir = None  # or Ansible would go back to remove it, and wait again
            raise

    def execute(
        self, module: str, arguments: dict[str, Any], environment: Mapping[str, str] | None = None
    ) -> dict[str, Any]:
        """Run a module on the task's host, by default one of this collection's. No secret is shown on the way."""
        name, own = module if "." in module else f"{_OURS}{module}", self._task.environment
        variables: dict[str, Any] = {}
        self._compute_environment_string(variables)
        variables = {**plain(variables), **(environment or {})}
        sent = withhold(arguments, variables) if name.startswith(_OURS) else dict(arguments)
        self._task.environment = [read_at_start(variables)]
        try:
            with self.waiting(module):
                in_background = self._supports_async and bool(self._task.async_val)
                return dict(plain(self._execute_module(name, sent, task_vars=self.variables, wrap_async=in_background)))
        finally:
            self._task.environment = own

    def call(
        self, module: str, arguments: dict[str, Any], environment: Mapping[str, str] | None = None
    ) -> dict[str, Any]:
        """Run a module on the task's host, and raise its failure."""
        result = self.execute(module, arguments, environment)
        if result.get("failed"):
            raise failure_of(result)
        return result

    def step(self, name: str, **request: Any) -> dict[str, Any]:
        """Call the part of an action that runs on the host."""
        return self.call(f"{name}_step", {"request": request})

    def send(self, files: Mapping[str, str | Path]) -> str:
        """Stream files, by their new names, into Ansible's temporary folder on the host, and return that."""
        with self.waiting("transfer"):
            folder: str = self._connection._shell.tmpdir or self._make_tmp_path()
            sent = [self._transfer_file(str(path), posixpath.join(folder, name)) for name, path in files.items()]
            if self._is_become_unprivileged():
                self._fixup_perms2([folder, *sent], execute=False)
        return folder

    def put(self, path: Path, destination: str) -> None:
        with self.waiting("transfer"):
            self._connection.put_file(str(path), destination)

    def lost(self, error: AnsibleConnectionFailure) -> FleetError:
        """Explain why the connection was given up."""
        return failure_of({"unreachable": True, "msg": error.message})


class ControllerAction(FleetAction):
    _requires_connection = False


class BoundedModule(FleetAction):
    """This action only runs the module of the same name, within its time limit."""

    _supports_async = True

    def work(self, arguments: dict[str, Any]) -> dict[str, Any]:
        return self.execute(type(self).__module__.rpartition(".")[2], arguments)


def say(*lines: str) -> None:
    if lines:
        Display().display(printable(redacted("\n".join(lines))))


_PLUGINS = Path(__file__).parents[2]


def documented(module: str, folder: str = "modules") -> dict[str, Any]:
    """Return a module's documented options as an argument spec. Ansible's own reader would slow every task."""
    text = (_PLUGINS / folder / f"{module}.py").read_text("utf-8").split('DOCUMENTATION = """')[1].split('"""')[0]
    page = yaml.load(text, Loader=getattr(yaml, "CSafeLoader", yaml.SafeLoader))
    fragment = page.get("extends_documentation_fragment", "").rpartition(".")[2]
    return _spec(page.get("options", {})) | (documented(fragment, "doc_fragments") if fragment else {})


def _spec(options: dict[str, Any]) -> dict[str, Any]:
    return {
        name: {key: value for key, value in about.items() if key not in ("description", "suboptions")}
        | ({"options": _spec(about["suboptions"])} if "suboptions" in about else {})
        for name, about in options.items()
    }


def validated(module: str, arguments: dict[str, Any]) -> dict[str, Any]:
    """Return the arguments converted and with their defaults, leaving out those that are not set."""
    result = ArgumentSpecValidator(documented(module)).validate(arguments)
    if errors := " ".join(result.error_messages):
        raise FleetError(
            "bad-setting",
            f"The arguments of tffleet.tensorflow.{module} are wrong: {errors}",
            f"See `ansible-doc tffleet.tensorflow.{module}`.",
        )
    return {name: value for name, value in result.validated_parameters.items() if value is not None}


def required(arguments: dict[str, Any], *names: str) -> list[Any]:
    """Return the values of options that only some uses of an action need, or raise if one is missing."""
    if lacking := [name for name in names if name not in arguments]:
        raise FleetError("bad-setting", f"This task lacks {', '.join(lacking)}.", "See its module in `ansible-doc`.")
    return [arguments[name] for name in names]
