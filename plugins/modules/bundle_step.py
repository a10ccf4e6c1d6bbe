DOCUMENTATION = """
module: bundle_step
short_description: The part of tffleet.tensorflow.bundle that runs on the host
extends_documentation_fragment: tffleet.tensorflow.step
"""

import os
from typing import Any, Dict

from ..module_utils.build.toolchain import network_of
from ..module_utils.bundle.layout import bundling_folder
from ..module_utils.bundle.pack import pack
from ..module_utils.clean.cleanup import remove_tree
from ..module_utils.entry import run_step
from ..module_utils.errors import FleetError
from ..module_utils.home import Home


def work(given: Dict[str, Any], check_mode: bool) -> Dict[str, object]:
    home = Home(given["home"])
    outer = os.path.dirname(home.root)
    if outer != bundling_folder(Home(os.path.dirname(outer))):
        raise FleetError("bad-setting", f"{home.root} was not made for a bundle.", "Use the playbook `bundle`.")
    if check_mode:
        return {"changed": True}
    if given["action"] == "finish":
        remove_tree(home.root)
        return {"changed": True}
    packed, paths = pack(home, given["id"], given["source"], given["needs"], given["bazel_mirror"], network_of(given))
    return {"changed": True, "packed": packed, "paths": paths}


if __name__ == "__main__":
    run_step(work)
