DOCUMENTATION = """
module: rollback_step
short_description: The part of tffleet.tensorflow.rollback that runs on the host
extends_documentation_fragment: tffleet.tensorflow.step
"""

from typing import Any, Dict

from ..module_utils.entry import run_step
from ..module_utils.environment.layout import require_place
from ..module_utils.home import Home
from ..module_utils.install.rollback import pin, roll_back


def work(given: Dict[str, Any], check_mode: bool) -> Dict[str, Any]:
    home = Home(given["home"])
    place = require_place(home, **given["environment"])
    if given.get("pin"):
        return pin(home, place, given["checks"], given["by"], check_mode, given["pin"], given["hold"])
    return roll_back(place, given["checks"], given["by"], check_mode, given.get("to"), given.get("hold", False))


if __name__ == "__main__":
    run_step(work)
