DOCUMENTATION = """
module: clean_step
short_description: The part of tffleet.tensorflow.clean that runs on the host
extends_documentation_fragment: tffleet.tensorflow.step
"""

import os
from typing import Any, Dict

from ..module_utils.clean.cleanup import Cleanup
from ..module_utils.clean.host import clean_host
from ..module_utils.clean.wheelhouse import clean_wheelhouse, record_claim
from ..module_utils.entry import run_step
from ..module_utils.home import Home
from ..module_utils.wheelhouse import remove_stored_secrets


def work(given: Dict[str, Any], check_mode: bool) -> Dict[str, object]:
    root = os.path.expanduser(os.path.expandvars(given.get("wheelhouse", "")))
    cleanup = Cleanup(given["older_than"], check_mode)
    result: Dict[str, object] = {"cleaned": cleanup.result}
    if given["action"] == "host":
        needed = None if given["unknown"] else given["needed"]
        keeps, spared = given.get("keeps"), given.get("spared", [])
        result["in_use"] = in_use = clean_host(Home(given["home"]), given["stores"], needed, cleanup, keeps, spared)
        if given.get("build_home", given["home"]) != given["home"]:
            clean_host(Home(given["build_home"]), [], None if needed is None else [*needed, *in_use], cleanup)
    elif not check_mode:
        record_claim(root, given["claim"])
        remove_stored_secrets(root)
    if given["action"] == "wheelhouse":
        result["kept"] = clean_wheelhouse(root, given["claim"], given["needed"], given["unknown"], cleanup)
    return {"changed": bool(cleanup.result["freed"]), **result}


if __name__ == "__main__":
    run_step(work)
