DOCUMENTATION = """
module: source
short_description: Make the checkout of one build
description:
  - Checks out a tag, branch or commit, or unpacks an archive or Debian's source package, and applies patches.
  - The checkout appears whole or not at all. It stays as it is until O(source.refresh), and while its build runs.
  - A path that the host lacks is sent from the controller.
author: The tffleet maintainers
options:
  home:
    description: The host's C(tf_home).
    type: str
    required: true
  id:
    description: The build's id.
    type: str
    required: true
  source:
    description: Where the source comes from.
    type: dict
    required: true
    suboptions:
      kind:
        description: What O(source.location) is.
        type: str
        choices: [git, archive, debian]
        required: true
      location:
        description: A URL or a path. Credentials in a URL are used, and are never logged or stored.
        type: str
        required: true
      ref:
        description: A tag, branch or commit. V(2.8.0) also finds the tag C(v2.8.0).
        type: str
        required: true
      sha256:
        description: The SHA-256 that an archive must have.
        type: str
      patches:
        description: Each has a C(name), and either the C(text) of a patch file or a C(commit) to cherry-pick.
        type: list
        elements: dict
        default: []
      edits:
        description:
          - Made after the patches. In every file whose name is C(file), C(replacement) takes the place of each match of
            the regular expression C(pattern).
        type: list
        elements: dict
        default: []
      refresh:
        description: Resolve the ref or the archive anew.
        type: bool
        default: false
      shallow:
        description: Fetch from a git repository only the history that the checkout needs.
        type: bool
        default: true
      debian_snapshot:
        description: Debian's snapshot archive, for files that the mirror no longer has.
        type: str
      debian_mirror:
        description: The mirror for V(debian). By default the host's own.
        type: str
      architecture:
        description: The architecture of the libraries of V(debian), such as V(aarch64). By default the host's.
        type: str
      bundled:
        description: A repository or archive on the host that is read in place of O(source.location).
        type: str
  companion:
    description: The source is TensorFlow I/O's, and its checkout goes beside that of the build.
    type: bool
    default: false
  controller_copy:
    description: Set by the action plugin. What the controller has at the source's path.
    type: dict
    default: {}
"""

EXAMPLES = """
- name: Check out TensorFlow 2.8.0
  tffleet.tensorflow.source:
    home: /opt/tffleet
    id: 0123456789abcdef
    source:
      kind: git
      location: /srv/git/tensorflow.git
      ref: 2.8.0
"""

RETURN = """
checkout:
  description: Its C(path), its C(origin) as resolved, and in C(files) the text of the files that say how to build it.
  returned: success; null in check mode if it has yet to be made
  type: dict
"""

from typing import Any, Dict

from ..module_utils.entry import run_module
from ..module_utils.fetch.download import NotOnThisHost
from ..module_utils.home import Home
from ..module_utils.source.checkout import ensure_checkout

_SOURCE = {
    "kind": {"type": "str", "required": True, "choices": ["git", "archive", "debian"]},
    "location": {"type": "str", "required": True},
    "ref": {"type": "str", "required": True},
    "sha256": {"type": "str"},
    "patches": {"type": "list", "elements": "dict", "default": []},
    "edits": {"type": "list", "elements": "dict", "default": []},
    "refresh": {"type": "bool", "default": False},
    "shallow": {"type": "bool", "default": True},
    "debian_mirror": {"type": "str"},
    "debian_snapshot": {"type": "str"},
    "architecture": {"type": "str"},
    "bundled": {"type": "str"},
}
ARGUMENTS: Dict[str, Dict[str, object]] = {
    "home": {"type": "str", "required": True},
    "id": {"type": "str", "required": True},
    "source": {"type": "dict", "required": True, "options": _SOURCE},
    "companion": {"type": "bool", "default": False},
    "controller_copy": {"type": "dict", "default": {}},
}


def work(parameters: Dict[str, Any], check_mode: bool) -> Dict[str, object]:
    source: Any = dict(parameters["source"])
    source["patches"] = [{"name": "a patch", "text": None, "commit": None, **patch} for patch in source["patches"]]
    controller_copy: Any = {"sha256": None, "sent": None, **parameters["controller_copy"]}
    try:
        checkout, changed = ensure_checkout(
            Home(parameters["home"]), parameters["id"], source, controller_copy, check_mode, parameters["companion"]
        )
    except NotOnThisHost:
        return {"changed": False, "send": True}
    return {"changed": changed, "checkout": checkout}


if __name__ == "__main__":
    run_module(ARGUMENTS, work)
