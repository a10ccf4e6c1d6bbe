DOCUMENTATION = """
module: status_step
short_description: The part of tffleet.tensorflow.status that runs on the host
extends_documentation_fragment: tffleet.tensorflow.step
"""

from typing import Any, Dict

from ..module_utils.entry import run_step
from ..module_utils.environment.layout import require_place
from ..module_utils.home import Home
from ..module_utils.install.verify import check_health, record_health


def work(given: Dict[str, Any], check_mode: bool) -> Dict[str, Any]:
    home = Home(given["home"])
    place = require_place(home, **given["environment"])
    if check_mode:
        check_health(place, given["checks"])
    else:
        record_health(home, place, given["checks"])
    return {"changed": False}


if __name__ == "__main__":
    run_step(work)
