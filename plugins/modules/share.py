DOCUMENTATION = """
module: share
short_description: Let the members of a Unix group change all in tffleet's own folder
description:
  - Makes the folder if need be, and gives it and what it holds to the group, with the setgid bit and a default ACL.
  - A folder that is shared with that group is left as it is.
author: The tffleet maintainers
options:
  home:
    description: The host's C(tf_home).
    type: str
    required: true
  group:
    description: A group that the user is a member of.
    type: str
    required: true
"""

EXAMPLES = """
- name: Share the builds between the admins
  tffleet.tensorflow.share:
    home: /srv/tffleet
    group: admins
"""

from typing import Any, Dict

from ..module_utils.entry import run_module
from ..module_utils.group import group_of, share

ARGUMENTS: Dict[str, Dict[str, object]] = {
    "home": {"type": "str", "required": True},
    "group": {"type": "str", "required": True},
}


def work(parameters: Dict[str, Any], check_mode: bool) -> Dict[str, object]:
    home, group = parameters["home"], parameters["group"]
    return {"changed": group_of(home) != group if check_mode else share(home, group)}


if __name__ == "__main__":
    run_module(ARGUMENTS, work)
