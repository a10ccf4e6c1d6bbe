DOCUMENTATION = """
module: release_step
short_description: The part of tffleet.tensorflow.release that runs on the host
extends_documentation_fragment: tffleet.tensorflow.step
"""

from typing import Any, Dict

from ..module_utils.entry import run_step
from ..module_utils.environment.layout import place_at
from ..module_utils.install.rollback import release


def work(given: Dict[str, Any], check_mode: bool) -> Dict[str, Any]:
    return {"changed": release(place_at(**given["place"]), given["by"], check_mode)}


if __name__ == "__main__":
    run_step(work)
