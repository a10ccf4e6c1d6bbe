DOCUMENTATION = """
module: sbom
short_description: Make the CycloneDX bill of materials of a build or a host
description:
  - Runs on the controller, once for the play. The role C(tffleet.tensorflow.plan) must have run.
author: The tffleet maintainers
options:
  of:
    description: A host, or the start of a wheel's id. By default the play's only host.
    type: str
  environments:
    description: The names or paths of the host's environments. By default, all that it has.
    type: list
    elements: str
    default: []
  dest:
    description: A file on the controller that receives the document.
    type: path
  output:
    description: A folder on the controller that receives it as C(sbom.json).
    type: path
"""
EXAMPLES = """
- name: Write the bill of materials
  tffleet.tensorflow.sbom:
    of: pc1
    dest: pc1.cdx.json
  run_once: true
"""
RETURN = """
sbom: {description: The document., type: dict, returned: success}
"""
