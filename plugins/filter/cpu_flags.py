DOCUMENTATION = """
name: cpu_flags
short_description: Compiler flags for a CPU
version_added: 0.1.0
description:
  - Gives flags that the compiler accepts, that use nothing the CPU lacks and every vector extension that both have.
  - It never gives C(-march=native), which would mean the CPU of whichever host compiles.
options:
  _input:
    description: The text of C(/proc/cpuinfo), or a name as for C(tf_cpu).
    type: str
    required: true
  gcc:
    description: The version of GCC, 4.8 or later. C(gcc-9) and the first line of C(gcc --version) will do.
    type: str
    default: "12.2"
  clang:
    description: The version of Clang, to get its flags in place of GCC's.
    type: str
"""

EXAMPLES = """
server: "{{ 'Skylake (server)' | tffleet.tensorflow.cpu_flags(gcc='7.3') }}"  # ['-march=skylake-avx512']
controller: "{{ lookup('ansible.builtin.file', '/proc/cpuinfo') | tffleet.tensorflow.cpu_flags(clang='17') }}"
"""

RETURN = """
_value:
  description: The flags, in the order in which the compiler must get them.
  type: list
  elements: str
"""

import re
from collections.abc import Callable

from ansible.errors import AnsibleFilterError

from ..module_utils.errors import FleetError
from ..plugin_utils.cpu.catalog import cpu_named
from ..plugin_utils.cpu.flags import flags_for
from ..plugin_utils.cpu.target import cpu_from_cpuinfo, feature_lines


def cpu_flags(cpu: object, gcc: object = "12.2", clang: object = None) -> list[str]:
    text = str(cpu)
    kind, version = ("gcc", gcc) if clang is None else ("clang", clang)
    try:
        is_cpuinfo = "\n" in text.strip() or feature_lines(text)
        return flags_for(cpu_from_cpuinfo(text) if is_cpuinfo else cpu_named(text), kind, _number_in(str(version)))
    except FleetError as error:
        raise AnsibleFilterError(str(error)) from error


def _number_in(version: str) -> str:
    """Passes over a target triple and a vendor's note, as in `x86_64-linux-gnu-gcc-9` and `gcc (GCC 1) 9.4.0`."""
    match = re.search(r"(?:^|[ -])v?([0-9]+(?:\.[0-9]+)*)", re.sub(r"\([^()]*\)", "", version))
    return match[1] if match else version


class FilterModule:
    def filters(self) -> dict[str, Callable[..., list[str]]]:
        return {"cpu_flags": cpu_flags}
