DOCUMENTATION = """
module: check
short_description: Give the report's verdict on the fleet to a monitoring system
description:
  - Runs on the controller, once for the play, after the hosts have been probed and verified.
author: The tffleet maintainers
options:
  prometheus:
    description: A file on the controller for node_exporter's textfile collector.
    type: path
  output:
    description: A folder on the controller that receives C(check.json).
    type: path
"""
EXAMPLES = """
- name: Give the verdict
  tffleet.tensorflow.check:
    prometheus: /var/lib/prometheus/node-exporter/tffleet.prom
  run_once: true
"""
RETURN = """
status: {description: "V(OK), V(WARNING) or V(CRITICAL).", type: str, returned: always}
code: {description: The exit status of a Nagios plugin., type: int, returned: always}
line: {description: The output of a Nagios plugin., type: str, returned: always}
"""
