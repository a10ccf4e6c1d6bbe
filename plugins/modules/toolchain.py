"""Provides the tools of one build."""

DOCUMENTATION = """
module: toolchain
short_description: Provide the Bazel, Python environment, compiler and CUDA of one build
description:
  - Uses what the host has, and puts what is missing side by side in tffleet's own folder. It needs no root.
  - Downloads follow the task's C(environment), such as proxies and C(PIP_*) or C(CONDA_*) variables.
options:
  home:
    description: tffleet's own folder on the host.
    type: str
  needs:
    description: What the build needs, as the filter C(tffleet.tensorflow.needs) gives it. Any tool may be left out.
    type: dict
    required: true
    suboptions:
      python: {description: "The Python's C(version), C(abi) and C(path).", type: dict}
      compiler:
        description: The compiler's C(kind), C(version) and C(path), and of a cross compiler its C(target).
        type: dict
      cuda: {description: "The versions of CUDA, cuDNN and NCCL, and where to look.", type: dict}
      bazel: {description: Bazel's version., type: str}
      requirements: {description: Python packages for the build., type: list, elements: str, default: []}
      bare_requirements: {description: "The same, without their dependencies.", type: list, elements: str, default: []}
      sysroot: {description: The newest glibc that a provisioned compiler may bring., type: str}
      headers:
        description: Headers that old sources expect of the system, among C(gettid), C(sysctl) and C(limits).
        type: list
        elements: str
        default: []
      system_libraries: {description: Let a provisioned compiler see the host's libraries., type: bool, default: false}
      lld: {description: Give Clang that linker., type: bool, default: false}
      default_compiler: {description: The compiler comes with the system packages., type: bool, default: false}
      cuda_extras:
        description: Further parts of the CUDA toolkit, such as C(nvml), C(nvtx), C(nvjitlink) and C(nvdisasm).
        type: list
        elements: str
        default: []
      cuda_merged: {description: Link all of CUDA into one folder., type: bool, default: false}
  providers:
    description: Where missing tools may come from.
    type: dict
    suboptions:
      bazel_mirror: {description: "A mirror of Bazel's releases, with files at C(URL/VERSION/FILE).", type: str}
      cuda_provider:
        description: Where missing parts of CUDA come from.
        type: str
        default: auto
        choices: [auto, system, conda, pypi]
      cuda_files:
        description: NVIDIA's .deb, .rpm or archive files, as paths on the host or URLs.
        type: list
        elements: str
        default: []
  coming:
    description: For check mode, the system packages that an earlier task would have installed.
    type: list
    elements: str
    default: []
  refresh:
    description: Resolve the Python packages anew.
    type: bool
    default: false
author: The tffleet maintainers
"""

EXAMPLES = """
- name: Provide Bazel 6.5.0, GCC 12 and numpy for Python 3.11
  tffleet.tensorflow.toolchain:
    needs:
      python: {version: "3.11", abi: cp311, path: null}
      compiler: {kind: gcc, version: "12", path: null}
      bazel: 6.5.0
      requirements: [numpy<2, wheel]
"""

RETURN = """
toolchain:
  description:
    - The tools, with the C(path) and C(environment) to run them in. Null in check mode if any is missing.
  returned: success
  type: dict
notes:
  description: Where the tools differ from what was asked for.
  returned: success
  type: list
made:
  description: The folders under C(tools) that were made, or in check mode would be.
  returned: success
  type: list
"""

from typing import Any, Dict

from ..module_utils.entry import run_module
from ..module_utils.home import Home
from ..module_utils.probe.location import resolve_home
from ..module_utils.provision.tool_cache import ToolCache
from ..module_utils.provision.toolchain import provide_toolchain


def _provide(given: Dict[str, Any], check_mode: bool) -> Dict[str, object]:
    cache = ToolCache(Home(resolve_home(given["home"])), check_mode, given["coming"])
    toolchain = provide_toolchain(cache, given["needs"], given["providers"], given["refresh"])
    return {"changed": bool(cache.made), "made": cache.made, "toolchain": toolchain, "notes": cache.notes}


def main() -> None:
    texts: Dict[str, object] = {"type": "list", "elements": "str", "default": []}
    off = {"type": "bool", "default": False}
    needs = {
        "python": {"type": "dict"},
        "compiler": {"type": "dict"},
        "cuda": {"type": "dict"},
        "bazel": {"type": "str"},
        "requirements": texts,
        "bare_requirements": texts,
        "sysroot": {"type": "str"},
        "headers": texts,
        "system_libraries": off,
        "lld": off,
        "default_compiler": off,
        "cuda_extras": texts,
        "cuda_merged": off,
    }
    providers = {
        "bazel_mirror": {"type": "str"},
        "cuda_provider": {"type": "str", "default": "auto", "choices": ["auto", "system", "conda", "pypi"]},
        "cuda_files": texts,
    }
    arguments: Dict[str, Dict[str, object]] = {
        "home": {"type": "str"},
        "needs": {"type": "dict", "required": True, "options": needs},
        "providers": {"type": "dict", "options": providers, "apply_defaults": True},
        "coming": texts,
        "refresh": off,
    }
    run_module(arguments, _provide)


if __name__ == "__main__":
    main()
