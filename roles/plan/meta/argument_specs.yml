---
argument_specs:
  main:
    short_description: Load the settings, probe the hosts and make the plan
    description:
      - Changes nothing on hosts. The later roles of the run read the plan through the lookup C(planned).
      - Needs the linear strategy and no C(serial), since it plans once for all of the play's hosts.
    options:
      plan_purpose:
        description:
          - What the plan is for. C(rollout) starts no build, and C(status) only looks at hosts.
          - C(tagged) goes by which of the tags C(build), C(provision) and C(install) are selected.
        type: str
        choices: [build, plan, provision, rollout, status, tagged]
        default: plan
      plan_update:
        description: Dependencies that are to take the newest versions that fit.
        type: list
        elements: str
        default: []
      plan_output:
        description: A folder on the controller that receives C(plan.json).
        type: str
        default: ""
