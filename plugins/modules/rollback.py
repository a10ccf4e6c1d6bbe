DOCUMENTATION = """
module: rollback
short_description: Return a host's environments to their previous installs
description:
  - Verifies the previous install and switches to it, with no build, no network and no wheelhouse.
  - Records each outcome for the summary. The role C(tffleet.tensorflow.plan) must have run.
options:
  to:
    description: The id, or its start, of a generation on the host or of a wheel in the wheelhouse, or V(stock).
    type: str
  hold:
    description: Keep the wheel that is left off the host, as C(tf_hold_rollbacks) does.
    type: bool
    default: false
  environments:
    description: The names or paths of the environments. By default, those of the inventory.
    type: list
    elements: str
    default: []
  privileged:
    description: Serve the environments that need privilege escalation, in place of those that do not.
    type: bool
    default: false
author: The tffleet maintainers
"""

EXAMPLES = """
- name: Return to the previous installs
  tffleet.tensorflow.rollback:
"""

RETURN = """
states:
  description: The state that each environment reached, by name.
  returned: always
  type: dict
"""
