DOCUMENTATION = """
module: uninstall_step
short_description: The part of tffleet.tensorflow.uninstall that runs on the host
extends_documentation_fragment: tffleet.tensorflow.step
"""

from typing import Any, Dict

from ..module_utils.clean.uninstall import Uninstall
from ..module_utils.entry import run_step
from ..module_utils.environment.layout import place_at
from ..module_utils.home import Home


def work(given: Dict[str, Any], check_mode: bool) -> Dict[str, Any]:
    uninstall = Uninstall(Home(given["home"]), given["leaving"], check_mode, given.get("spared", []))
    if given["place"]:
        place = place_at(**given["place"])
        uninstall.environment(given["environment"], place, given["by"], given["user_files"], given.get("if_new", False))
    else:
        if given.get("build_home", given["home"]) != given["home"]:
            builds = Uninstall(Home(given["build_home"]), [], check_mode)
            builds.cleanup = uninstall.cleanup
            builds.home([])
        uninstall.home(given["staying"])
    cleaned = uninstall.cleanup.result
    return {"changed": uninstall.changed or bool(cleaned["freed"]), "stays": uninstall.stays, **cleaned}


if __name__ == "__main__":
    run_step(work)
