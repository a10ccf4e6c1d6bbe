DOCUMENTATION = """
module: compare
short_description: Time the installed wheel against the stock one
description:
  - Compares each build for which this run chose the task's host, and keeps the figures in the wheelhouse.
  - The stock wheel goes into a private environment under C(tf_home). The install is not touched.
  - With O(python), it is the step on the host.
author: The tffleet maintainers
options:
  rounds:
    description: How many times to run each wheel.
    type: int
    default: 5
  stock:
    description: The pip requirement of the stock wheel. By default PyPI's of the same release.
    type: str
  home:
    description: tffleet's folder on the host.
    type: path
  python:
    description: The interpreter that imports the installed wheel.
    type: path
  kind:
    description: The C(tf_install) of that interpreter's environment.
    type: str
    default: venv
  need:
    description: The C(version), C(abi) and C(path) of the Python for the stock wheel.
    type: dict
  constraints:
    description: Bounds on the stock wheel's dependencies.
    type: list
    elements: str
    default: []
  package:
    description: The name that both are imported by.
    type: str
  model:
    description: The model for Lite, in base64.
    type: str
"""
EXAMPLES = """
- name: Time the installed wheel against the stock one
  tffleet.tensorflow.compare:
    rounds: 9
"""
RETURN = """
stock:
  description: The stock C(wheel), whether it C(runs), and if not the C(cause).
  type: dict
  returned: with O(python)
workloads:
  description: For each workload both times, and their ratio with its lowest and highest value.
  type: list
  returned: with O(python)
"""

import os
from typing import Any, Dict

from ..module_utils.comparison.timing import time_both
from ..module_utils.entry import run_module
from ..module_utils.environment.accounts import account_for
from ..module_utils.home import Home
from ..module_utils.provision.python import ensure_python, installed_in, provide_environment
from ..module_utils.provision.tool_cache import ToolCache

ARGUMENTS: Dict[str, Dict[str, object]] = {
    "rounds": {"type": "int", "default": 5},
    "stock": {"type": "str"},
    "home": {"type": "path"},
    "python": {"type": "path"},
    "kind": {"type": "str", "default": "venv"},
    "need": {"type": "dict"},
    "constraints": {"type": "list", "elements": "str", "default": []},
    "package": {"type": "str"},
    "model": {"type": "str"},
}


def work(given: Dict[str, Any], check_mode: bool) -> Dict[str, object]:
    if check_mode:
        return {"skipped": True}
    home = Home(given["home"])
    cache = ToolCache(home)
    requirements = [given["stock"], *given["constraints"]]
    stock = provide_environment(cache, ensure_python(home, given["need"]), requirements, ())["path"]
    installed = installed_in(os.path.dirname(os.path.dirname(stock)))
    names = [given["package"] + suffix for suffix in ("", "_cpu", "_gpu")]
    wheel = next((line for line in installed if line.partition("==")[0] in names), given["stock"])
    account = account_for(given["python"], given["kind"])
    workloads, error = time_both(given["python"], stock, given["package"], given["model"], given["rounds"], account)
    verdict = {"wheel": wheel, "runs": error is None, "cause": error and error.cause}
    return {"changed": bool(cache.made), "stock": verdict, "workloads": workloads}


if __name__ == "__main__":
    run_module(ARGUMENTS, work, needed=("stock", "home", "python", "need", "package", "model"))
