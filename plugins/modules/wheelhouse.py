DOCUMENTATION = """
module: wheelhouse
short_description: Keep a wheelhouse in step with this run
description:
  - With O(action=read), notes what a wheelhouse on the task's host holds, for the plan.
  - With O(action=sync), gives the wheelhouse every wheel that its hosts need and that another wheelhouse of this run
    has. One on a named host is also copied to the controller, and gets the wheels that it lacks.
  - With O(action=describe), records which wheel is live on each host, and renews the wheelhouse's front page.
author: The tffleet maintainers
options:
  action:
    description: What to do.
    type: str
    choices: [read, sync, describe]
    required: true
  wheelhouse:
    description: The value of C(tf_wheelhouse).
    type: str
    required: true
"""
EXAMPLES = """
- name: Read the shared wheelhouse
  tffleet.tensorflow.wheelhouse:
    action: read
    wheelhouse: files:/srv/wheelhouse
  delegate_to: files
"""
RETURN = ""
