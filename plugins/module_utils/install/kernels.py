"""An environment's Jupyter kernel. It names no build."""

import json
import os
from typing import List, Optional

from .layout import OWN_PREFIX, Interpreter, nearest_existing

_FOR_ALL = "/usr/local/share/jupyter"
_FOR_THIS_USER = "~/.local/share/jupyter"


def kernel_name(environment: str) -> str:
    return f"tffleet-{environment.lower()}"


def kernel_paths(environment: str, kind: str, interpreter: Interpreter) -> List[str]:
    """Where any Jupyter on the host looks, as far as this user can write; and where the environment's own does."""
    for_all = kind != "user" and os.access(nearest_existing(os.path.join(_FOR_ALL, "kernels")), os.W_OK)
    folders = [_FOR_ALL if for_all else os.path.expanduser(_FOR_THIS_USER)]
    if kind in OWN_PREFIX:
        folders.append(os.path.join(interpreter.prefix, "share", "jupyter"))
    return [os.path.join(folder, "kernels", kernel_name(environment), "kernel.json") for folder in folders]


def kernel_text(package: str, environment: str, interpreter: Interpreter) -> str:
    kernel = {
        "argv": [interpreter.path, "-m", "ipykernel_launcher", "-f", "{connection_file}"],
        "display_name": f"{'TensorFlow' if package == 'tensorflow' else 'TensorFlow Lite'} ({environment})",
        "language": "python",
        # For a cell's `!pip` and `!tensorboard`. Jupyter fills this in as a string.Template.
        "env": {"PATH": interpreter.scripts.replace("$", "$$") + ":${PATH}"},
        "metadata": {"tffleet": {"prefix": interpreter.prefix}},
    }
    return json.dumps(kernel, indent=1, sort_keys=True) + "\n"


def is_kernel(path: str) -> bool:
    return path.endswith("/kernel.json") and os.path.basename(os.path.dirname(path)).startswith(kernel_name(""))


def is_in_another_home(path: str) -> bool:
    return f"{_FOR_THIS_USER[1:]}/kernels/" in path and not path.startswith(os.path.expanduser(_FOR_THIS_USER))


def prefix_in(text: str) -> Optional[str]:
    """None for a kernel that tffleet did not write."""
    try:
        return str(json.loads(text)["metadata"]["tffleet"]["prefix"])
    except (ValueError, KeyError, TypeError):
        return None
