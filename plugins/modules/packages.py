"""Installs the system packages that a builder lacks."""

DOCUMENTATION = """
module: packages
short_description: Install the system packages that a build needs, and nothing else
description:
  - Simulates the transaction first, and refuses one that removes a package or changes the GPU driver.
  - In check mode it only reports what is missing, which needs no privileges.
options:
  names:
    description:
      - tffleet's own names for packages, such as C(compiler) or C(hdf5). Those that are there are left alone.
      - C(python:3.9), C(gcc:11), C(clang:17), C(cuda:12.2), C(cudnn:8.9:12.2) and C(nccl:2.18:12.2) name tools that
        are installed side by side. If no repository has one, RV(notes) says so.
    type: list
    elements: str
    default: []
  home:
    description: tffleet's own folder on the host.
    type: str
  tools:
    description:
      - The C(python), C(compiler), C(cuda) and C(providers) of an order. Adds to O(names) each of these that the
        host lacks and cannot get without root.
    type: dict
author: The tffleet maintainers
"""

EXAMPLES = """
- name: Install a compiler and git
  become: true
  tffleet.tensorflow.packages:
    names: [compiler, git]
"""

RETURN = """
missing:
  description: What the host lacked, as values for O(names).
  returned: success
  type: list
installed:
  description: The distribution's names of the packages that were installed, or in check mode would be asked for.
  returned: success
  type: list
notes:
  description: Names that no repository of the host offers.
  returned: success
  type: list
is_root:
  description: Whether the module ran as root.
  returned: success
  type: bool
"""

import os
from typing import Any, Dict

from ..module_utils.entry import run_module
from ..module_utils.home import Home
from ..module_utils.probe.location import resolve_home
from ..module_utils.probe.machine import operating_system
from ..module_utils.provision.system_install import install_packages, missing_of, packages_to_install


def _ensure(given: Dict[str, Any], check_mode: bool) -> Dict[str, object]:
    missing = missing_of(Home(resolve_home(given["home"])), given["names"], given["tools"])
    result = {"changed": bool(missing), "missing": missing, "installed": [], "notes": [], "is_root": os.geteuid() == 0}
    if not missing:
        return result
    family = operating_system()["family"]
    if check_mode:
        wanted = packages_to_install(missing, family)
        return {**result, "changed": bool(wanted), "installed": wanted}
    installed, unavailable = install_packages(missing, family)
    notes = [f"No repository of this host offers {name}." for name in unavailable]
    return {**result, "changed": bool(installed), "installed": installed, "notes": notes}


def main() -> None:
    arguments: Dict[str, Dict[str, object]] = {
        "names": {"type": "list", "elements": "str", "default": []},
        "home": {"type": "str"},
        "tools": {"type": "dict"},
    }
    run_module(arguments, _ensure)


if __name__ == "__main__":
    main()
