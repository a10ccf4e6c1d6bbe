DOCUMENTATION = """
module: user_setup_step
short_description: The part of tffleet.tensorflow.install that renews an environment's setup for its users
extends_documentation_fragment: tffleet.tensorflow.step
"""

from typing import Any, Dict

from ..module_utils.entry import run_step
from ..module_utils.environment.drift import working_interpreter
from ..module_utils.environment.layout import require_place
from ..module_utils.environment.state import locked_state
from ..module_utils.home import Home
from ..module_utils.users.user_setup import refuse_obstacles, set_up_users


def work(given: Dict[str, Any], check_mode: bool) -> Dict[str, Any]:
    place = require_place(Home(given["home"]), **given["environment"])
    with locked_state(place, check_mode) as state:
        if state["live"] is None:
            return {"changed": False}
        arguments = (place, working_interpreter(place, state), state["live"], given["setup"])
        if check_mode:
            refuse_obstacles(*arguments)
        return {"changed": check_mode or set_up_users(*arguments)}


if __name__ == "__main__":
    run_step(work)
