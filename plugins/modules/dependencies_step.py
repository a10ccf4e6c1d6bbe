DOCUMENTATION = """
module: dependencies_step
short_description: The part of tffleet.tensorflow.dependencies that runs on the host
extends_documentation_fragment: tffleet.tensorflow.step
"""

from typing import Any, Dict

from ..module_utils.build.check_dependencies import check_dependencies
from ..module_utils.build.resources import lower_priority
from ..module_utils.build.toolchain import network_of
from ..module_utils.entry import run_step
from ..module_utils.home import Home
from ..module_utils.records.job import stored_job


def work(given: Dict[str, Any], check_mode: bool) -> Dict[str, object]:
    if check_mode:  # pip would write to its cache, so its last answer stands
        earlier = stored_job(Home(given["job"]["home"]).build(given["job"]["id"]))
        return {
            "changed": False,
            "unpublished": bool(given["buildable"] and earlier and earlier["companions"]),
            "errors": [],
        }
    lower_priority()
    verdict = check_dependencies(given["job"], given["requirements"], given["buildable"], network_of(given))
    errors = [error.as_result() for error in verdict.errors]
    return {"changed": False, "unpublished": verdict.unpublished, "errors": errors}


if __name__ == "__main__":
    run_step(work)
