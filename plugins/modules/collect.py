DOCUMENTATION = """
module: collect
short_description: Wait for one builder's builds, and put their wheels in the wheelhouse
description:
  - With O(orders), the controller polls the builder, prints a line for each build as it advances, and fetches each
    wheel and log. A build that fails does not fail the task; its cause is kept for the summary.
  - If E(TFFLEET_PROGRESS) names a folder on the controller, the latest state of each build is kept there as JSON.
  - The other options make one such poll.
author: The tffleet maintainers
options:
  orders:
    description: The plan's orders for this builder.
    type: list
    elements: dict
  home:
    description: The builder's C(tf_home).
    type: str
  seen:
    description: The stage in which each build was last seen, by id. The poll ends when one differs.
    type: dict
  seconds:
    description: How long the poll waits for that.
    type: float
    default: 0
"""
EXAMPLES = """
- name: Wait for the wheels
  tffleet.tensorflow.collect:
    orders: "{{ orders }}"
  delegate_to: "{{ orders[0].builder }}"
"""
RETURN = """
states:
  description: How each build ended, by id; C(built), C(running), C(failed) or C(cancelled).
  type: dict
  returned: with O(orders)
builds:
  description: The status of each build, and the manifest of a finished one, by id.
  type: dict
  returned: for one poll
"""

from typing import Any, Dict

from ..module_utils.build.progress import watch
from ..module_utils.entry import run_module
from ..module_utils.home import Home

ARGUMENTS: Dict[str, Dict[str, object]] = {
    "orders": {"type": "list", "elements": "dict"},
    "home": {"type": "str"},
    "seen": {"type": "dict"},
    "seconds": {"type": "float", "default": 0},
}


def work(given: Dict[str, Any], _check_mode: bool) -> Dict[str, object]:
    return {"changed": False, "builds": watch(Home(given["home"]), given["seen"], given["seconds"])}


if __name__ == "__main__":
    run_module(ARGUMENTS, work, needed=("home", "seen"))
