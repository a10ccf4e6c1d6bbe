DOCUMENTATION = """
module: plan
short_description: Decide which wheels to build, and where
description:
  - Makes the plan from this run's settings and facts, prints it, and keeps it for the later tasks.
  - Runs on the controller, once for the play.
author: The tffleet maintainers
options:
  purpose:
    description:
      - What the plan is for. V(tagged) goes by which of the tags C(build), C(provision) and C(install) are selected.
      - V(again) repeats the last plan, with the ids of wheels adopted since.
    type: str
    choices: [build, plan, provision, rollout, status, rollback, tagged, again]
    required: true
  update:
    description: Dependencies that are to take the newest versions that fit.
    type: list
    elements: str
    default: []
  output:
    description: A folder on the controller that receives C(plan.json).
    type: path
"""
EXAMPLES = """
- name: Plan
  tffleet.tensorflow.plan:
    purpose: build
  run_once: true
"""
RETURN = ""
