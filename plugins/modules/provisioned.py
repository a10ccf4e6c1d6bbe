DOCUMENTATION = """
module: provisioned
short_description: Say what provisioning put where
description: Prints each package and tool, and keeps them for the summary.
author: The tffleet maintainers
options:
  order: {description: The order that was provisioned for., type: dict, required: true}
  packages: {description: The result of M(tffleet.tensorflow.packages)., type: dict, default: {}}
  source: {description: The result of M(tffleet.tensorflow.source)., type: dict, default: {}}
  tools: {description: The result of M(tffleet.tensorflow.toolchain)., type: dict, default: {}}
"""
EXAMPLES = """
- name: Say what went where
  tffleet.tensorflow.provisioned:
    order: "{{ order }}"
    tools: "{{ provision_result }}"
"""
RETURN = """
places: {description: "The paths of C(bazel), C(cuda), C(cudnn) and C(nccl).", type: dict, returned: success}
"""
