DOCUMENTATION = """
module: submit
short_description: Queue a configured build on its builder
description:
  - Starts a detached runner that waits in the queue, compiles, retries, packages and resolves dependencies.
  - Changes nothing if the build is queued, running or done. Resumes an interrupted one, and tries a failed one anew.
  - A queued or running build takes over O(options.build_hours). A damaged result is packaged again.
author: The tffleet maintainers
extends_documentation_fragment: tffleet.tensorflow.builder
options:
  home:
    description: The builder's C(tf_home).
    type: str
    required: true
  id:
    description: The recipe's id.
    type: str
    required: true
  refresh:
    description: Resolve the dependencies of a finished build anew. Nothing is compiled for that.
    type: bool
    default: false
"""
EXAMPLES = """
- name: Queue the build
  tffleet.tensorflow.submit:
    home: /opt/tffleet
    id: 5f0c6a1d9e3b7c42
"""
RETURN = ""

from typing import Any, Dict

from ..module_utils.build.submit import submit
from ..module_utils.build.toolchain import network_of
from ..module_utils.entry import run_module
from ..module_utils.home import Home
from ..module_utils.records.status import BUILDER_ARGUMENTS

ARGUMENTS: Dict[str, Dict[str, object]] = {
    "home": {"type": "str", "required": True},
    "id": {"type": "str", "required": True},
    "refresh": {"type": "bool", "default": False},
    **BUILDER_ARGUMENTS,
}


def work(given: Dict[str, Any], check_mode: bool) -> Dict[str, object]:
    home, network = Home(given["home"]), network_of(given)
    return {"changed": submit(home, given["id"], given["options"], network, given["refresh"], check_mode)}


if __name__ == "__main__":
    run_module(ARGUMENTS, work)
