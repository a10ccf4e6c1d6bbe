DOCUMENTATION = """
name: job
short_description: Everything that a builder needs to turn a checkout into a wheel
version_added: 0.1.0
description:
  - Holds a build's order against its checkout and toolchain, and fails with all the problems that it finds.
  - Otherwise gives the answers to C(configure), Bazel's options and targets, and the way to package the wheel.
positional: checkout, toolchain, companions
options:
  _input:
    description: The order, from the plan.
    type: dict
    required: true
  checkout:
    description: The checkout, from the role C(source).
    type: dict
    required: true
  toolchain:
    description: The toolchain, from the role C(provision).
    type: dict
    required: true
  companions:
    description: The C(packages), C(checkout) and C(toolchain) of TensorFlow I/O, from the role C(dependencies).
    type: dict
"""

EXAMPLES = """
configure_job: "{{ order | tffleet.tensorflow.job(source_result.checkout, provision_result.toolchain) }}"
"""

RETURN = """
_value:
  description: The argument C(configure_job) of the role C(configure).
  type: dict
"""

from collections.abc import Callable

from ansible.errors import AnsibleFilterError

from ..module_utils.errors import FleetError
from ..module_utils.records.job import Job
from ..plugin_utils.internals.loader import plain
from ..plugin_utils.planning.gate import job_of


def job(order: object, checkout: object, toolchain: object, companions: object = None) -> Job:
    try:
        return job_of(plain(order), plain(checkout), plain(toolchain), plain(companions))
    except FleetError as error:
        raise AnsibleFilterError(str(error)) from error


class FilterModule:
    def filters(self) -> dict[str, Callable[..., Job]]:
        return {"job": job}
