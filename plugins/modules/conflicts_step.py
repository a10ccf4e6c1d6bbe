DOCUMENTATION = """
module: conflicts_step
short_description: The part of tffleet.tensorflow.install that lists users' packages just before a switch
extends_documentation_fragment: tffleet.tensorflow.step
"""

from typing import Any, Dict

from ..module_utils.entry import run_step
from ..module_utils.environment.layout import locate
from ..module_utils.home import Home
from ..module_utils.users.user_setup import read_users


def work(given: Dict[str, Any], check_mode: bool) -> Dict[str, Any]:
    place = locate(Home(given["home"]), **given["environment"])
    return {"changed": False, "users": place and read_users(place, None)}


if __name__ == "__main__":
    run_step(work)
