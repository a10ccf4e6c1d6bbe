DOCUMENTATION = """
module: install_step
short_description: The part of tffleet.tensorflow.install that runs on the host
extends_documentation_fragment: tffleet.tensorflow.step
"""

from typing import Any, Dict

from ..module_utils.entry import run_step
from ..module_utils.home import Home
from ..module_utils.install.rollout import Request, roll_out
from ..module_utils.install.unpack import WheelSource


def work(given: Dict[str, Any], check_mode: bool) -> Dict[str, Any]:
    if check_mode:  # the action answers that from the probe's facts
        return {"changed": False, "skipped": True}
    source = WheelSource(given["delivery"], given["url"], given["difference"])
    return roll_out(Request(Home(given["home"]), given["wanted"], given["manifest"], given["checks"], source))


if __name__ == "__main__":
    run_step(work)
