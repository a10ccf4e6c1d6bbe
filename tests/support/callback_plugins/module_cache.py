"""Keeps the modules that Ansible has packed, from one run of the tests to the next.

Ansible packs each module anew in each run, and parses all that the module imports to do so. It keeps the result in the
run's temporary folder. This plugin fills that folder from earlier runs of the same Ansible with the same collection.
"""

import contextlib
import hashlib
import os
import shutil
from pathlib import Path

from ansible import constants, release
from ansible.plugins.callback import CallbackBase
from ansible.utils.collection_loader import AnsibleCollectionConfig

_OWN = Path(constants.DEFAULT_LOCAL_TMP, "ansiballz_cache")


class CallbackModule(CallbackBase):
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "aggregate"
    CALLBACK_NAME = "module_cache"

    def v2_playbook_on_start(self, playbook):
        self._kept = Path(os.environ["TFFLEET_TEST_MODULES"], _fingerprint())
        self._kept.mkdir(exist_ok=True)
        shutil.copytree(self._kept, _OWN, dirs_exist_ok=True, ignore=shutil.ignore_patterns(".*"))

    def v2_playbook_on_stats(self, stats):
        for module in _OWN.glob("ansible*"):
            if not module.name.endswith(("-part", ".lock")) and not (self._kept / module.name).exists():
                with contextlib.suppress(OSError):
                    Path(shutil.copy(module, self._kept / f".{os.urandom(8).hex()}")).replace(self._kept / module.name)


def _fingerprint():
    digest = hashlib.sha256(f"{release.__file__} {release.__version__}".encode())
    for root in AnsibleCollectionConfig.collection_paths:
        for path in sorted(Path(root).glob("ansible_collections/tffleet/tensorflow/plugins/module*")):
            for file in sorted(path.rglob("*.py")):
                digest.update(bytes(file.relative_to(path.parent)) + file.read_bytes())
    return digest.hexdigest()[:16]
