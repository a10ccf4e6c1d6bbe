DOCUMENTATION = """
name: bazel_version
short_description: The Bazel that builds a TensorFlow release or checkout
version_added: 0.1.0
description:
  - For a version, gives the Bazel that TensorFlow tested it with. One newer than tffleet knows gets the newest's.
  - For a checkout, reads C(.bazelversion), else the bounds in C(configure.py), C(WORKSPACE) or
    C(tensorflow/workspace.bzl), and gives a released Bazel within them.
options:
  _input:
    description: A TensorFlow version, tag or release branch, or a mapping from a checkout's file names to their text.
    type: raw
    required: true
"""

EXAMPLES = """
of_a_tag: "{{ 'v1.15.0-rc3' | tffleet.tensorflow.bazel_version }}"  # 0.26.1
of_a_checkout: "{{ {'.bazelversion': '6.5.0'} | tffleet.tensorflow.bazel_version }}"
"""

RETURN = """
_value:
  description: One version of Bazel.
  type: str
"""

from collections.abc import Callable, Mapping

from ansible.errors import AnsibleFilterError

from ..module_utils.errors import FleetError
from ..plugin_utils.instructions.public import bazel_of_files, bazel_of_ref
from ..plugin_utils.internals.loader import plain


def bazel_version(source: object) -> str:
    try:
        return bazel_of_files(plain(source)) if isinstance(source, Mapping) else bazel_of_ref(plain(source))
    except FleetError as error:
        raise AnsibleFilterError(str(error)) from error


class FilterModule:
    def filters(self) -> dict[str, Callable[..., str]]:
        return {"bazel_version": bazel_version}
