DOCUMENTATION = """
name: needs
short_description: What a builder must have for one build
version_added: 0.1.0
description:
  - Holds a build's order against its checkout, and fails with all the problems that it finds.
  - Otherwise gives the Python, compiler, CUDA, Bazel and Python packages that the checkout needs.
positional: checkout, io
options:
  _input:
    description: The order, from the plan.
    type: dict
    required: true
  checkout:
    description: The checkout, from the role C(source). Without one, the table of releases answers.
    type: dict
  io:
    description: A checkout of TensorFlow I/O. The answer is then for building that, with the Bazel that it names.
    type: dict
"""

EXAMPLES = """
provision_needs: "{{ order | tffleet.tensorflow.needs(source_result.checkout) }}"
"""

RETURN = """
_value:
  description: The argument C(provision_needs) of the role C(provision).
  type: dict
"""

from collections.abc import Callable

from ansible.errors import AnsibleFilterError

from ..module_utils.errors import FleetError
from ..module_utils.records.needs import Needs
from ..plugin_utils.internals.loader import plain
from ..plugin_utils.planning.gate import needs_of


def needs(order: object, checkout: object = None, io: object = None) -> Needs:
    try:
        return needs_of(plain(order), plain(checkout), plain(io))
    except FleetError as error:
        raise AnsibleFilterError(str(error)) from error


class FilterModule:
    def filters(self) -> dict[str, Callable[..., Needs]]:
        return {"needs": needs}
