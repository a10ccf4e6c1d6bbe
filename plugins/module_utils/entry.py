"""Runs a module: it takes the arguments in, makes one call, and hands the result or the error to Ansible."""

import errno
import os
from typing import Any, Callable, Dict, Mapping, Sequence

from ansible.module_utils.basic import AnsibleModule

from .errors import FleetError
from .group import umask_in
from .payload import compile_once
from .redaction import SPECIFICATION, public, remember_secrets, restore
from .trust import trusting

compile_once()

Work = Callable[[Dict[str, Any], bool], Mapping[str, object]]


def run_module(arguments: Mapping[str, Mapping[str, object]], work: Work, needed: Sequence[str] = ()) -> None:
    """Call `work(parameters, check_mode)` and exit with its result, or with the cause and remedy of its error.

    `needed` are options that the host requires, and that another use of the module's action does without.
    """
    required = [[name] for name in needed]
    module = AnsibleModule({**arguments, **SPECIFICATION}, supports_check_mode=True, required_one_of=required)
    given, environment = restore(module.params)
    os.environ.update(environment)
    remember_secrets(os.environ)
    home = given.get("home") or given.get("request", {}).get("home") or ""
    # Whoever can reach an install needs its Python and libraries too, and tf_group's members must be able to write.
    os.umask(os.umask(0) & umask_in(home))
    try:
        os.environ.update(trusting(os.environ))
        result = work(given, module.check_mode)
    except FleetError as error:
        module.fail_json(**error.as_result())
    except OSError as error:
        module.fail_json(**explain_os_error(error).as_result())
    else:
        module.exit_json(**public(result))


def run_step(work: Work) -> None:
    """Run the part of an action that works on the host. `work` gets the action's request."""
    arguments = {"request": {"type": "dict", "required": True}, "url": {"type": "str", "no_log": True}}
    run_module(arguments, lambda given, check_mode: work({**given["request"], "url": given["url"]}, check_mode))


def explain_os_error(error: OSError) -> FleetError:
    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        return FleetError(
            "disk-full", f"{error}.", "Run `tffleet clean --older-than 0`, or set tf_home to a larger disk."
        )
    if error.errno in (errno.EACCES, errno.EPERM, errno.EROFS):
        return FleetError("bad-setting", f"{error}.", "Set tf_home and tf_install_path to folders this user can write.")
    return FleetError("unknown", f"{error}.", "Mend the file or folder named here, and run the same command again.")
