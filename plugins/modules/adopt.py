DOCUMENTATION = """
module: adopt
short_description: Put a wheel from elsewhere, with its dependencies, in the wheelhouse
description:
  - Without options, it adopts each C(tf_wheel) for which the plan chose the task's host to resolve the dependencies.
    A wheel that cannot be adopted becomes a problem of its hosts, and does not fail the task.
  - With options, it is the step on the host. A target's own Python resolves, because pip judges a dependency's
    conditions by the Python that it runs on.
author: The tffleet maintainers
options:
  home:
    description: tffleet's folder on the host.
    type: path
  python:
    description: The C(version), C(abi) and C(path) of the Python to resolve for.
    type: dict
  folder:
    description: An empty folder that receives the wheels.
    type: path
  wheel:
    description: A pip requirement to download, in place of resolving dependencies.
    type: str
  requirements:
    description: The dependencies to resolve.
    type: list
    elements: str
    default: []
  constraints:
    description: Bounds on them.
    type: list
    elements: str
    default: []
  held:
    description: The C(package), C(version) and C(requirements) of wheels that pip is to count on, and not to fetch.
    type: list
    elements: dict
  alone:
    description: Leave out the installers. In check mode pip is asked all the same, and nothing is kept.
    type: bool
  sources:
    description: An archive of Python files. With it, the bytecode of these and of the wheels in O(folder) is compiled.
    type: path
  earlier:
    description: Another build's bytecode. What it holds is not compiled again.
    type: path
"""
EXAMPLES = """
- name: Put each wheel and its dependencies in the wheelhouse
  tffleet.tensorflow.adopt:
"""
RETURN = """
wheel:
  description: The name, size and SHA-256 of the wheel that was downloaded.
  type: dict
  returned: with O(wheel)
metadata:
  description: Its package, version and requirements.
  type: dict
  returned: with O(wheel)
dependencies:
  description: The wheels that were resolved.
  type: list
  returned: with O(requirements)
packages:
  description: The package, version and requirements of each of those.
  type: list
  returned: with O(requirements)
installers:
  description: The wheels of pip and the like.
  type: list
  returned: with O(requirements)
bytecode:
  description: The name, size and SHA-256 of the archive of bytecode, or null if this Python cannot make one.
  type: dict
  returned: with O(sources)
"""

import os
import shutil
import tempfile
from typing import Any, Dict, List
from urllib.parse import quote

from ..module_utils.entry import run_module
from ..module_utils.home import Home
from ..module_utils.provision.python import ensure_python, find_python, private_environment, provide_environment
from ..module_utils.provision.tool_cache import ToolCache
from ..module_utils.records.manifest import DEPENDENCIES_FOLDER, WheelFile
from ..module_utils.records.tools import Python
from ..module_utils.wheels.bytecode import pack_bytecode
from ..module_utils.wheels.result import (
    Metadata,
    describe,
    download,
    gather,
    is_placeholder,
    read_metadata,
    resolve,
    write_placeholders,
)

ARGUMENTS: Dict[str, Dict[str, object]] = {
    "home": {"type": "path"},
    "python": {"type": "dict"},
    "folder": {"type": "path"},
    "wheel": {"type": "str"},
    "requirements": {"type": "list", "elements": "str", "default": []},
    "constraints": {"type": "list", "elements": "str", "default": []},
    "held": {"type": "list", "elements": "dict"},
    "alone": {"type": "bool"},
    "sources": {"type": "path"},
    "earlier": {"type": "path"},
}


def work(given: Dict[str, Any], check_mode: bool) -> Dict[str, object]:
    home = Home(given["home"])
    if not check_mode:
        return _answer(given, ToolCache(home), ensure_python(home, given["python"]), given["folder"])
    if not given.get("alone"):
        return {"changed": True}
    with tempfile.TemporaryDirectory(dir="/var/tmp") as scratch:
        os.environ["PIP_NO_CACHE_DIR"] = "1"
        cache = ToolCache(Home(scratch))
        python = find_python(home, given["python"], headers=False) or ensure_python(cache.home, given["python"])
        return _answer(given, cache, python, os.path.join(scratch, "wheels"))


def _answer(given: Dict[str, Any], cache: ToolCache, base: Python, folder: str) -> Dict[str, object]:
    python = provide_environment(cache, base, (), ())["path"]
    if given.get("sources"):
        archive = pack_bytecode(folder, python, [given["sources"]], given["earlier"])
        return {"changed": True, "bytecode": archive and describe(archive)}
    if given["wheel"]:
        path = download(folder, python, given["wheel"], private_environment())
        return {"changed": True, "wheel": describe(path), "metadata": read_metadata(path)._asdict()}
    # This environment has no `wheel`. An old pip needs it for a source archive, unless it builds that in isolation.
    environment = {"PIP_USE_PEP517": "1", **private_environment()}
    constraints = given["constraints"]
    if given["held"]:
        held = os.path.join(folder, f"held-{len(given['held'])}")
        constraints += write_placeholders(held, [Metadata(**wheel) for wheel in given["held"]])
        environment["PIP_FIND_LINKS"] = f"file://{quote(held)} {environment.get('PIP_FIND_LINKS', '')}"
    wheels = os.path.join(folder, DEPENDENCIES_FOLDER)
    installers: List[WheelFile] = []
    if given.get("alone"):
        shutil.rmtree(wheels, ignore_errors=True)
        dependencies = resolve(wheels, python, given["requirements"], constraints, environment)
    else:
        dependencies, installers = gather(folder, python, given["requirements"], constraints, environment)
    dependencies = [file for file in dependencies if not is_placeholder(file["name"])]
    packages = [read_metadata(os.path.join(wheels, file["name"]))._asdict() for file in dependencies]
    return {"changed": True, "dependencies": dependencies, "packages": packages, "installers": installers}


if __name__ == "__main__":
    run_module(ARGUMENTS, work, needed=("home", "python", "folder"))
