DOCUMENTATION = """
name: feature_flags
short_description: The answers to configure and Bazel's options for some settings
version_added: 0.1.0
description:
  - Gives what the release in C(tf_version) must be told, by the table of known releases and with no host's facts.
  - A setting that the release lacks is an error.
  - Paths that only a builder knows, such as C(PYTHON_BIN_PATH), are left out unless the settings name them.
options:
  _input:
    description: A mapping of C(tf_*) settings. Other keys are ignored, so a host's variables will do.
    type: dict
    required: true
"""

EXAMPLES = """
flags: "{{ {'tf_version': '1.15.0', 'tf_mkl': true} | tffleet.tensorflow.feature_flags }}"
"""

RETURN = """
_value:
  description: C(configure_env), a mapping of environment variables, and C(bazel_flags), a list of options.
  type: dict
"""

from collections.abc import Callable, Mapping

from ansible.errors import AnsibleFilterError

from ..module_utils.errors import FleetError
from ..plugin_utils.instructions.public import instructions_of_settings
from ..plugin_utils.internals.loader import plain
from ..plugin_utils.settings.model import IGNORE
from ..plugin_utils.settings.parse import ours, read


def feature_flags(values: object) -> dict[str, object]:
    try:
        if not isinstance(values, Mapping):
            raise FleetError("bad-setting", "feature_flags takes a mapping.", "Pass it {'tf_version': '2.18.0'}.")
        # Only the settings are looked at, as a host's other variables may not be templatable here.
        names = ours(values, read(IGNORE, plain(values.get(IGNORE))).value or ())
        instructions = instructions_of_settings(plain({name: values[name] for name in names}))
    except FleetError as error:
        raise AnsibleFilterError(str(error)) from error
    return {"configure_env": instructions.configure_env, "bazel_flags": instructions.bazel_flags}


class FilterModule:
    def filters(self) -> dict[str, Callable[..., dict[str, object]]]:
        return {"feature_flags": feature_flags}
