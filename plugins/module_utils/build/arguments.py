"""The arguments that the modules `configure` and `submit` share."""

import os
from typing import Any, Dict, Mapping

from .environment import network_variables

BUILDER_ARGUMENTS: Dict[str, Dict[str, object]] = {
    "options": {
        "type": "dict",
        "apply_defaults": True,
        "options": {
            "max_jobs": {"type": "int"},
            "max_memory": {"type": "int"},
            "min_free_disk": {"type": "int", "default": 1024},
            "cache_size": {"type": "int", "default": 30720},
            "remote_cache": {"type": "str"},
            "remote_cache_credential": {"type": "str", "no_log": True},
            "remote_executor": {"type": "str"},
            "on_finish": {"type": "list", "elements": "str", "default": []},
            "build_hours": {"type": "str"},
            "savings": {"type": "bool", "default": True},
            "slurm": {"type": "list", "elements": "str", "default": []},
            "cpuinfo_flags": {"type": "list", "elements": "str", "default": []},
            "wait": {"type": "bool"},
            "reconnect_timeout": {"type": "int"},
        },
    },
    "network_names": {"type": "list", "elements": "str", "default": []},
}


def network_of(parameters: Mapping[str, Any]) -> Dict[str, str]:
    return network_variables(os.environ, parameters["network_names"])
