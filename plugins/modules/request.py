DOCUMENTATION = """
module: request
short_description: Work out what one provisioning role must provide
description: Reads the host's settings and probes it. It changes nothing.
author: The tffleet maintainers
options:
  tool: {description: What to provide., type: str, choices: [packages, pip, bazel, cuda, cudnn, nccl], required: true}
  versions: {description: "Versions that overrule the settings, by tool.", type: dict, default: {}}
"""
EXAMPLES = """
- name: Ask for the Bazel of tf_version
  tffleet.tensorflow.request:
    tool: bazel
"""
RETURN = """
key:
  description: With this, the lookup C(planned) gives the argument C(provision_order) of the role C(provision).
  type: str
  returned: success
needs: {description: Its argument C(provision_needs)., type: dict, returned: success}
"""
