DOCUMENTATION = """
module: wheelhouse_step
short_description: The part of tffleet.tensorflow.wheelhouse that runs on the host
extends_documentation_fragment: tffleet.tensorflow.step
"""

import os
from typing import Any, Dict

from ..module_utils import wheelhouse
from ..module_utils.entry import run_step


def work(parameters: Dict[str, Any], check_mode: bool) -> Dict[str, object]:
    root = os.path.expanduser(os.path.expandvars(parameters["wheelhouse"]))
    if parameters["action"] == "list":
        return {"manifests": wheelhouse.read_manifests(root), "holds": wheelhouse.read_holds(root), "root": root}
    if check_mode:
        return {"changed": True}
    if parameters["action"] == "hold":
        wheelhouse.update_holds(root, parameters["changes"])
        return {"changed": True}
    if parameters["action"] == "begin":
        return {"changed": True, "incoming": wheelhouse.begin(root, parameters["paths"])}
    wheelhouse.publish(root, parameters["incoming"], parameters["manifest"])
    return {"changed": True}


if __name__ == "__main__":
    run_step(work)
