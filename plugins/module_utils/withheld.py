"""Carries a module's secrets and environment to its host in one argument that Ansible does not log.

Ansible puts a task's `environment` on the command line, which ps, sudo's log and -vvv show. It writes a module's
arguments to the host's syslog, and returns them with the result. Marking each one no_log would not do: Ansible then
masks every occurrence of each value, such as "1", in the result.
"""

import json
import re
from typing import Any, Dict, Mapping, Tuple

from .redaction import each_text, is_secret_name, public

ARGUMENT = "withheld"
SPECIFICATION = {ARGUMENT: {"type": "str", "no_log": True}}
_ALWAYS = ("remote_cache_credential", "on_finish", "environment")
# These take effect when the host's Python starts, so they must be on its command line.
_READ_AT_START = re.compile(r"PATH|HOME|TMPDIR|TZ|LANG|(LC|LD|ANSIBLE|PYENV)_\w+|PYTHON\w+")


def read_at_start(environment: Mapping[str, Any]) -> Dict[str, Any]:
    return {name: value for name, value in environment.items() if _READ_AT_START.fullmatch(name)}


def withhold(arguments: Mapping[str, Any], environment: Mapping[str, Any]) -> Dict[str, Any]:
    """The arguments to send. A placeholder stands for each text that holds a secret."""
    texts: Dict[str, str] = {}

    def placeholder(text: str) -> str:
        name = f"(withheld {len(texts)})"
        texts[name] = text
        return name

    def covered(value: Any, name: object = "") -> Any:
        if name in _ALWAYS or is_secret_name(name):
            return each_text(value, placeholder)
        if isinstance(value, Mapping):
            return {key: covered(item, key) for key, item in value.items()}
        if isinstance(value, (list, tuple)):
            return [covered(item) for item in value]
        return placeholder(value) if public(value) != value else value

    sent: Dict[str, Any] = covered(arguments)
    if texts or environment:
        variables = {name: str(value) for name, value in environment.items()}
        sent[ARGUMENT] = json.dumps({"texts": texts, "environment": variables})
    return sent


def restore(parameters: Mapping[str, Any]) -> Tuple[Dict[str, Any], Dict[str, str]]:
    """The arguments as they were given, and the environment."""
    withheld = json.loads(parameters.get(ARGUMENT) or '{"texts": {}, "environment": {}}')
    others = {name: value for name, value in parameters.items() if name != ARGUMENT}
    return each_text(others, lambda text: withheld["texts"].get(text, text)), withheld["environment"]
