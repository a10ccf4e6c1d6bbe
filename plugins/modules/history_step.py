DOCUMENTATION = """
module: history_step
short_description: The part of tffleet.tensorflow.history that runs on the host
extends_documentation_fragment: tffleet.tensorflow.step
"""

from typing import Any, Dict

from ..module_utils.entry import run_step
from ..module_utils.environment.layout import place_at
from ..module_utils.install.rollback import history_of


def work(given: Dict[str, Any], check_mode: bool) -> Dict[str, Any]:
    return {"changed": False, **history_of(place_at(**given["place"]))}


if __name__ == "__main__":
    run_step(work)
