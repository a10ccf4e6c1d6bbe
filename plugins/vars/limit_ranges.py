DOCUMENTATION = """
name: limit_ranges
short_description: Reads a limit such as gruenau[2-4] as a range of host names
description:
  - To Ansible, C(--limit gruenau[2-4]) means positions 2 to 4 of whatever C(gruenau) matches.
    This plugin replaces a range of existing host names by those names, and leaves every other pattern alone.
  - It sets no variables. It is a vars plugin because those run once the whole inventory is read, whatever its sources.
  - Enable it with C(vars_plugins_enabled = host_group_vars, tffleet.tensorflow.limit_ranges) under C([defaults]).
author: tffleet contributors
version_added: 0.1.0
options:
  stage:
    description: When the plugin runs. The limit is applied straight after the inventory is read.
    type: str
    default: inventory
    choices: [inventory]
"""

from typing import Any

from ansible.inventory.group import Group
from ansible.plugins.vars import BaseVarsPlugin

# Not relative: the link in vars_plugins loads this file from outside the collection.
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.inventory.limit import expand_command_line


class VarsModule(BaseVarsPlugin):
    is_stateless = True

    def get_vars(self, loader: Any, path: str, entities: list[Any]) -> dict[str, Any]:
        for entity in entities:
            if isinstance(entity, Group) and entity.name == "all":
                groups = {group.name for group in entity.get_descendants(include_self=True)}
                expand_command_line([host.name for host in entity.get_hosts()], groups)
        return {}
