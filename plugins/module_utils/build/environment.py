"""The environment of configure, Bazel and packaging. Of a login's variables only proxies and mirrors get in."""

import os
import re
from typing import Dict, Mapping, Sequence

from ..home import Caches, Home
from ..probe.location import user_name
from ..records.job import Job

_NETWORK = re.compile(
    r"(?i:(https?|ftp|all|no)_proxy)|(PIP|UV)_\w+|SSL_CERT_(FILE|DIR)|(REQUESTS|CURL)_CA_BUNDLE|GIT_SSL_\w+|NETRC"
)
_USERS_PIP_FILES = ("~/.config/pip/pip.conf", "~/.pip/pip.conf")


def network_variables(environ: Mapping[str, str], named: Sequence[str]) -> Dict[str, str]:
    """`named` are the names in tf_network_env."""
    return {name: value for name, value in environ.items() if name in named or _NETWORK.fullmatch(name)}


def build_environment(job: Job, network: Mapping[str, str]) -> Dict[str, str]:
    return {**_for_bazels_pip(), **_clean_environment(job, network)}


def pip_environment(job: Job, network: Mapping[str, str]) -> Dict[str, str]:
    """With the user's own home, where pip's configuration may name the index."""
    return {**_clean_environment(job, network), "HOME": os.path.expanduser("~")}


def _for_bazels_pip() -> Dict[str, str]:
    """From 2.14 on Bazel runs a pip of its own, which must use the same index as every other pip on the builder.

    rules_python would run it with --isolated, which ignores PIP_ variables, and the private HOME hides the user's file.
    """
    own_file = next(filter(os.path.isfile, map(os.path.expanduser, _USERS_PIP_FILES)), None)
    return {
        "RULES_PYTHON_PIP_ISOLATED": "0",
        "PIP_REQUIRE_VIRTUALENV": "0",  # Bazel's Python is in none
        **({"PIP_CONFIG_FILE": own_file} if own_file else {}),
    }


def _clean_environment(job: Job, network: Mapping[str, str]) -> Dict[str, str]:
    home, toolchain = Home(job["home"]), job["toolchain"]
    private = {"HOME": Caches(home).user_home, "TMPDIR": home.build(job["id"]).tmp}
    for folder in private.values():
        os.makedirs(folder, exist_ok=True)
    return {
        **network,
        "USER": user_name(),
        "LANG": "C.UTF-8",
        "PATH": os.pathsep.join(toolchain["path"]),
        "CC": toolchain["compiler"]["path"],
        "PYTHONNOUSERSITE": "1",
        **toolchain["environment"],
        # Bazel's repository rules read some of configure's answers too, as they do in a shell that exported them.
        **job["configure_env"],
        **private,
    }
