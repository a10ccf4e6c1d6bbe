---
argument_specs:
  main:
    short_description: Return to the previous installs
    description:
      - Verifies each environment's previous install, and switches to it if it works.
      - Works from the C(tf_*) settings, or from the plan if the role C(plan) has run. Registers C(rollback_result).
    options:
      rollback_to:
        description: The id of a generation on the host or of a wheel in the wheelhouse. By default C(tffleet_to).
        type: str
      rollback_hold:
        description: Keep the wheel that is left off the host. By default C(tffleet_hold), or false.
        type: bool
      rollback_environments:
        description:
          - The names or paths of the environments, as a list or with commas.
          - By default C(tffleet_environments), or all of the inventory's.
        type: list
        elements: str
