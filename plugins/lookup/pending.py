DOCUMENTATION = """
name: pending
short_description: The hosts that have something to install, verify or roll back
description:
  - Reads what the role C(tffleet.tensorflow.plan) stored earlier in the same run.
  - A list of hosts is never empty, so that it can be a play's C(hosts). It is C(!all) when there are none.
options:
  _terms:
    description:
      - C(installs), C(statuses), C(rollbacks) and C(probed) are lists of hosts.
      - C(privileged_installs) or C(privileged_rollbacks) and a host give its environments that need root.
      - C(privileged_environments) and a host also give those that the inventory no longer names.
      - A list of names after the host, or names with commas, limits the last two to those environments.
    required: true
"""
EXAMPLES = """
- name: Install on the hosts that are not current
  hosts: "{{ query('tffleet.tensorflow.pending', 'installs') }}"
  roles:
    - tffleet.tensorflow.rollout
"""
RETURN = """
_list:
  description: Names of hosts or of environments.
  type: list
"""


from collections.abc import Mapping
from typing import Any

from ..module_utils.records.install import Installed
from ..plugin_utils.rollout.pending import Pending, chosen, needs_privilege
from ..plugin_utils.run import PartLookup, Parts, play_hosts


def _privileged(environments: Mapping[str, Installed], names: tuple[str, ...]) -> list[str]:
    return [name for name in chosen(environments, names) if needs_privilege(environments[name])]


_PARTS: Parts = {
    "installs": lambda run: play_hosts(Pending(run).order().hosts),
    "statuses": lambda run: play_hosts(host for host in run.targets if host in run.facts),
    "rollbacks": lambda run: play_hosts(host for host in run.facts if Pending(run).rollbacks(host)),
    "privileged_installs": lambda run, host: [due.target.name for due in Pending(run).open(host) if due.privileged],
    "privileged_rollbacks": lambda run, host, *names: _privileged(Pending(run).rollbacks(host), names),
    "privileged_environments": lambda run, host, *names: _privileged(Pending(run).environments(host), names),
    "probed": lambda run: play_hosts(run.facts),
}


class LookupModule(PartLookup):
    def run(self, terms: list[Any], variables: Any = None, **kwargs: Any) -> list[Any]:
        names = [name for term in terms[2:] for name in (term.split(",") if isinstance(term, str) else term) if name]
        return super().run([*terms[:2], *names], variables, **kwargs)

    def parts(self, variables: Mapping[str, Any]) -> Parts:
        return _PARTS
