DOCUMENTATION = """
module: list_packages
short_description: Say which hosts have which version of a Python package
description:
  - Prints the packages of each live build, environment and user's venv, from what the probe found.
  - Runs on the controller, once for the play. The role C(tffleet.tensorflow.plan) must have run.
author: The tffleet maintainers
options:
  name:
    description: A package, with or without bounds, as in V(urllib3<2). By default all are listed.
    type: str
  output:
    description: A folder on the controller that receives C(packages.json).
    type: path
"""
EXAMPLES = """
- name: Find the old copies of urllib3
  tffleet.tensorflow.list_packages:
    name: urllib3<2
  run_once: true
"""
RETURN = ""
