DOCUMENTATION = """
module: front_page_step
short_description: Keeps the front page of a wheelhouse that lies on a host
extends_documentation_fragment: tffleet.tensorflow.step
"""

import os
from typing import Any, Dict

from ..module_utils.entry import run_step
from ..module_utils.wheelhouse import read_page_data, record_live, write_page


def work(given: Dict[str, Any], check_mode: bool) -> Dict[str, object]:
    root = os.path.expanduser(os.path.expandvars(given["wheelhouse"]))
    if "page" not in given:
        if not check_mode:
            record_live(root, given["live"])
        return {"changed": False, "data": read_page_data(root)}
    if not check_mode:
        write_page(root, given["page"], given["stamp"])
    return {"changed": True}


if __name__ == "__main__":
    run_step(work)
