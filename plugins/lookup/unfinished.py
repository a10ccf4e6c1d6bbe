DOCUMENTATION = """
name: unfinished
short_description: The builds that are queued, running or interrupted
description:
  - Reads what the role C(tffleet.tensorflow.plan) found earlier in the same run, on the hosts and their builders.
options:
  _terms:
    description: The start of one build's id. Without it, or if it is empty, all builds count.
"""
EXAMPLES = """
- name: Show what is still being built
  ansible.builtin.debug:
    msg: "{{ query('tffleet.tensorflow.unfinished') }}"
"""
RETURN = """
_list:
  description: For each builder that has such builds, C(builder), C(home) and C(ids).
  type: list
  elements: dict
"""

from typing import Any

from ansible.errors import AnsibleLookupError
from ansible.plugins.lookup import LookupBase

from ..module_utils.errors import FleetError
from ..plugin_utils.build.selection import Unfinished, unfinished_builds
from ..plugin_utils.run import Run


class LookupModule(LookupBase):
    def run(self, terms: list[Any], variables: Any = None, **kwargs: Any) -> list[Unfinished]:
        try:
            return unfinished_builds(Run().facts.read_all(), str(terms[0]) if terms else "")
        except FleetError as error:
            raise AnsibleLookupError(str(error)) from error
