DOCUMENTATION = """
module: update
short_description: Put builds with newer dependencies in the wheelhouse
description:
  - Makes each update for which the plan chose the task's host to ask pip. It compiles nothing and installs nothing.
  - An update that cannot be made becomes a problem of its hosts, and does not fail the task.
author: The tffleet maintainers
"""
EXAMPLES = """
- name: Put the updated builds in the wheelhouse
  tffleet.tensorflow.update:
"""
RETURN = ""
