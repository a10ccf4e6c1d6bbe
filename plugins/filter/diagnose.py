DOCUMENTATION = """
name: diagnose
short_description: Name the causes of a failure in a log
description:
  - Reads the log of a configure, build, install or import, and names what went wrong, root cause first.
  - Warnings, and failures that a later attempt overcame, are not reported.
  - It reads UTF-16, gzip, bzip2 and xz too. Anything else that is not text is an error, never a healthy log.
options:
  _input:
    description: The log's text. Colour codes and carriage returns are ignored.
    type: str
    required: true
"""

EXAMPLES = """
- name: Explain a failed build
  ansible.builtin.debug:
    msg: "{{ build.stderr | tffleet.tensorflow.diagnose }}"
"""

RETURN = """
_value:
  description: The findings, each with C(cause), C(line) and C(remedy). Empty for a healthy log.
  type: list
  elements: dict
"""

import io
from collections.abc import Callable

from ansible.errors import AnsibleFilterError

from ..module_utils.diagnosis.reading import Reading
from ..module_utils.errors import FleetError
from ..module_utils.records.status import Finding


def diagnose(log: object) -> list[Finding]:
    try:
        return Reading(io.BytesIO(_bytes_of(log))).findings()
    except FleetError as error:
        raise AnsibleFilterError(str(error)) from error


def _bytes_of(log: object) -> bytes:
    if isinstance(log, bytes):
        return log
    if not isinstance(log, str):
        message = f"diagnose takes a log's text, and got {type(log).__name__}."
        raise FleetError("bad-setting", message, "Pass one string, such as a task's stderr.")
    try:
        return log.encode("utf-8", "surrogateescape")  # that is how Ansible keeps bytes that are not UTF-8
    except UnicodeEncodeError:
        return log.encode("utf-8", "replace")


class FilterModule:
    def filters(self) -> dict[str, Callable[..., object]]:
        return {"diagnose": diagnose}
