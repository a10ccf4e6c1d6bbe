---
argument_specs:
  main:
    short_description: Stage, verify and switch to the planned wheels
    description:
      - Serves each of the host's environments whose wheel is in the wheelhouse and that is not current.
      - Works from the C(tf_*) settings, or from the plan if the role C(plan) has run. Registers C(rollout_result).
    options: {}
