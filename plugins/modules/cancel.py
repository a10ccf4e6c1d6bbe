DOCUMENTATION = """
module: cancel
short_description: End unfinished builds on a builder
description:
  - Ends each build's runner, Bazel's server and every compiler. What they have compiled stays in the caches.
author: The tffleet maintainers
options:
  home:
    description: The builder's C(tf_home).
    type: str
    required: true
  ids:
    description: The builds to end. One that has finished is left as it is.
    type: list
    elements: str
    required: true
"""
EXAMPLES = """
- name: Cancel a build
  tffleet.tensorflow.cancel:
    home: /opt/tffleet
    ids: [5f0c6a1d9e3b7c42]
"""
RETURN = """
cancelled:
  description: The ids of the builds that were ended.
  type: list
  returned: always
"""

from typing import Any, Dict

from ..module_utils.build.submit import cancel
from ..module_utils.entry import run_module
from ..module_utils.home import Home

ARGUMENTS: Dict[str, Dict[str, object]] = {
    "home": {"type": "str", "required": True},
    "ids": {"type": "list", "elements": "str", "required": True},
}


def work(given: Dict[str, Any], check_mode: bool) -> Dict[str, object]:
    cancelled = cancel(Home(given["home"]), given["ids"], check_mode)
    return {"changed": bool(cancelled), "cancelled": cancelled}


if __name__ == "__main__":
    run_module(ARGUMENTS, work)
