DOCUMENTATION = """
module: configure
short_description: Configure a TensorFlow checkout, and have Bazel judge its options
description:
  - Runs the checkout's own C(./configure) unattended, and compares what it wrote with the job.
  - Then Bazel parses every option, finds the targets and makes the downloads, without compiling.
  - Stores the job for M(tffleet.tensorflow.submit). Leaves a queued, running or finished build of that job alone.
author: The tffleet maintainers
extends_documentation_fragment: tffleet.tensorflow.builder
options:
  job:
    description: What the filter C(tffleet.tensorflow.job) returns.
    type: dict
    required: true
  time_limit:
    description: The seconds that C(./configure) may take.
    type: int
    default: 1800
  wheelhouse:
    description: The wheelhouse on the controller that gets the whole log if this fails.
    type: str
"""
EXAMPLES = """
- name: Answer configure's questions
  tffleet.tensorflow.configure:
    job: "{{ order | tffleet.tensorflow.job(checkout, toolchain) }}"
"""
RETURN = ""

from typing import Any, Dict

from ..module_utils.build.configure import configure
from ..module_utils.build.resources import lower_priority
from ..module_utils.build.toolchain import network_of
from ..module_utils.entry import run_module
from ..module_utils.records.status import BUILDER_ARGUMENTS

ARGUMENTS: Dict[str, Dict[str, object]] = {
    "job": {"type": "dict", "required": True},
    "time_limit": {"type": "int", "default": 1800},
    "wheelhouse": {"type": "str"},
    **BUILDER_ARGUMENTS,
}


def work(given: Dict[str, Any], check_mode: bool) -> Dict[str, object]:
    lower_priority()
    return {"changed": configure(given["job"], given["options"], network_of(given), given["time_limit"], check_mode)}


if __name__ == "__main__":
    run_module(ARGUMENTS, work)
