"""Turns a failed task's result into an error with a cause and a remedy."""

import re
from typing import Any

from ansible.release import __version__ as _ansible_version

from ...module_utils.diagnosis.scan import diagnose_text
from ...module_utils.errors import FleetError
from ...module_utils.versions import leading, numbers
from .timeouts import SILENCE

_FLOOR = (3, 6)  # of module_utils
_LAST_FOR_OLD_HOSTS = (2, 16)
# Releases of ansible-core word it in two ways.
_REFUSAL = re.compile(r"requires (?:a minimum of )?Python.*?(3\.\d+)(?: or newer.*)?\. Current version: (\d+\.\d+)")
_SHIM = re.compile(r"^pyenv: .*|^No (?:preset )?version (?:is set|installed) for command python.*", re.MULTILINE)
_ABSENT = re.compile(r"([\w./-]*python[\d.]*)'?(?: was|:) (?:command )?(?:not found|No such file or directory)")
_EXTRA = (
    "install tffleet with its extra for old hosts, `pip install '.[old-hosts]'` in tffleet's folder, which takes "
    "ansible-core 2.16 and needs Python 3.10 to 3.12 on the controller"
)
_SECOND_PYTHON = (
    "put a second Python on the host, as with `micromamba create -p /opt/python -c conda-forge python=3.11`, and set "
    "ansible_python_interpreter to /opt/python/bin/python. tf_python can still name the old one"
)


def interpreter_failure(message: str, output: str, ansible: str = _ansible_version) -> FleetError | None:
    """Explain a failed module's message and output if the host's Python is to blame, or return None."""
    text, core = f"{message}\n{output}", leading(ansible, 2)
    if refusal := _REFUSAL.search(text):
        needs, has = refusal.groups()
        return _too_old(f"The host's Python is {has}, and ansible-core {core} needs {needs} or later.", has, core)
    if "SyntaxError" in output:
        what = f"The host's Python is too old to read the modules of ansible-core {core} and tffleet."
        return _too_old(what, None, core)
    if shim := _SHIM.search(output):
        return FleetError(
            "python-dependency",
            f"Ansible chose a version manager's shim as the host's Python, and it does not run ({shim[0].strip()}).",
            "Set ansible_python_interpreter to a real interpreter on this host, such as /usr/bin/python3.",
        )
    if absent := _ABSENT.search(text if "module interpreter" in message else output):
        return FleetError(
            "python-dependency",
            f"The host has no {absent[1]} for Ansible to run on.",
            "Install python3 there, or set ansible_python_interpreter to the Python that it has.",
        )
    return None


def _too_old(message: str, version: str | None, core: str) -> FleetError:
    if numbers(core) <= _LAST_FOR_OLD_HOSTS or (version and numbers(version) < _FLOOR):
        remedy = f"tffleet itself needs Python 3.6 on hosts, so {_SECOND_PYTHON}."
    elif version:
        remedy = f"Either {_EXTRA}; or {_SECOND_PYTHON}."
    else:
        remedy = f"If it is Python 3.6 or later, {_EXTRA}. Otherwise {_SECOND_PYTHON}."
    return FleetError("python-dependency", message, remedy)


_REMEDIES_BY_SSH_MESSAGE = (
    ("Host key verification failed", "Connect once with ssh, check the host's key and accept it."),
    ("Permission denied", "Set ansible_user and give that user your SSH key, or ask for a password with -k."),
    ("Could not resolve hostname", "Correct the host's name, or set ansible_host to its address."),
    (SILENCE, "Look for a frozen host or a hung mount. If it is only slow, raise the limit."),
    ("", "Check that the host is on, and run the same command again."),
)


def failure_of(result: dict[str, Any]) -> FleetError:
    """Return the error behind a failed task's result, whether tffleet, Ansible or SSH made it."""
    # From ansible-core 2.19, a module that crashes gives its message only in the exception's event.
    event = getattr(result.get("exception"), "event", None)
    message = str(result.get("msg") or getattr(event, "msg", ""))
    if result.get("unreachable"):
        remedy = next(remedy for sign, remedy in _REMEDIES_BY_SSH_MESSAGE if sign in message)
        return FleetError("unreachable", message.strip(), remedy)
    if "cause" in result:
        return FleetError(result["cause"], message, result["remedy"])
    output = f"{result.get('module_stdout', '')}{result.get('module_stderr', '')}".strip()
    if unusable := interpreter_failure(message, output):
        return unusable
    # A filter can only raise text, which Ansible then wraps in its own.
    return FleetError.parse(message) or FleetError(
        "unknown", f"{message} {output[-2000:]}".strip(), "Run again with -vvv to see more."
    )


def explained(message: str) -> FleetError:
    for finding in diagnose_text(message):
        if finding["cause"] != "unknown":
            return FleetError(finding["cause"], message, finding["remedy"])
    return failure_of({"msg": message})
