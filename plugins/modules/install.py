DOCUMENTATION = """
module: install
short_description: Stage a wheel, verify it on the host and switch to it
description:
  - Brings the host's environments to what this run planned, and records each outcome for the summary.
  - Sends only the wheels that the host lacks. The role C(tffleet.tensorflow.plan) must have run.
  - A failure is an outcome. It does not fail the task.
options:
  privileged:
    description: Serve the environments that need privilege escalation, in place of those that do not.
    type: bool
    default: false
author: The tffleet maintainers
"""

EXAMPLES = """
- name: Install this host's wheels
  tffleet.tensorflow.install:
"""

RETURN = """
states:
  description: The state that each environment reached, by name.
  returned: always
  type: dict
"""
