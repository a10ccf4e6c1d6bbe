"""Finds the collection that was installed with this CLI, whatever other versions of it Ansible may know."""

import os
import sys
import warnings
from pathlib import Path

_PACKAGE = Path("ansible_collections", "tffleet", "tensorflow")
_NOISE = "DSA is deprecated"  # ansible-core 2.19 imports a key type that newer releases of cryptography deprecate


def search_path() -> Path:
    """Return the folder that holds `ansible_collections`: site-packages, or a checkout's `collections`."""
    beside = Path(__file__).parent.parent
    return beside if (beside / _PACKAGE).is_dir() else beside.parent / "collections"


def playbook(name: str) -> Path:
    return search_path() / _PACKAGE / "playbooks" / f"{name}.yml"


def load() -> str | None:
    """Make the collection importable as Ansible imports it. Return the reason if Ansible's configuration is bad."""
    # Ansible's programs are started by name, and are found even if this environment is not activated.
    folders = [os.path.dirname(os.path.realpath(sys.argv[0])), os.path.dirname(sys.executable)]
    os.environ["PATH"] = os.pathsep.join([*dict.fromkeys(folders), os.environ.get("PATH", os.defpath)])
    warnings.filterwarnings("ignore", _NOISE)
    os.environ["PYTHONWARNINGS"] = ",".join(filter(None, [f"ignore:{_NOISE}", os.environ.get("PYTHONWARNINGS")]))
    from ansible.errors import AnsibleError

    try:
        from ansible.plugins.loader import init_plugin_loader
    except AnsibleError as error:
        return " ".join(str(error).split())
    init_plugin_loader([str(search_path())])
    return None


def load_without_ansible() -> None:
    """Make module_utils importable alone. Ansible would triple the start-up time and the memory."""
    sys.path.insert(0, str(search_path()))
