"""Chooses the Python that a wheel is for, on its target and on its builder."""

import posixpath
import re

from ...module_utils.errors import FleetError
from ...module_utils.provision.packages import is_distributions
from ...module_utils.records.facts import Facts, Python
from ...module_utils.records.needs import PythonNeed
from ...module_utils.versions import leading, numbers, satisfies

# 3.6, 3.6.15, python3.6m, python36, cp36; and python2, which can only be 2.7.
_VERSIONED = re.compile(r"(?:c?python|py|cp)?[- ]?(?:([23])\.?([0-9]{1,2})(?:\.[0-9]+)?(?:mu?)?|(2))", re.IGNORECASE)


def python_for(request: str, facts: Facts | None) -> PythonNeed:
    """Return what a value of tf_python means on a host.

    Its version and ABI are the same before and after provisioning.
    """
    found = _resolved(request, facts) if facts else None
    if found:
        return _need_of(found)
    version = _version_shown(request)
    # Stored facts may be from before tf_python changed, and then say nothing of this request.
    if not facts or request not in facts["named_pythons"]:
        return {"version": version, "abi": abi_of(version), "path": request if request.startswith("/") else None}
    if not version:
        have = ", ".join(dict.fromkeys(leading(python["version"], 2) for python in facts["pythons"])) or "none"
        raise FleetError(
            "missing-tool",
            f"tf_python: this host has no working CPython called {request}. The versions that it has: {have}.",
            "Set tf_python to an interpreter on the host, or to a version such as '3.11', which is provisioned.",
        )
    return {"version": version, "abi": abi_of(version), "path": None}


def python_on_builder(need: PythonNeed, facts: Facts | None) -> PythonNeed:
    """Choose an interpreter of the same ABI that can compile extensions, at the target's own path if possible."""
    if not facts or not need["abi"]:
        return need
    fit = [
        python
        for python in pythons_of(facts)
        if python["abi"] == need["abi"] and python["bits"] == 64 and (python["headers"] or _gets_headers(python, facts))
    ]
    best = min(fit, key=lambda python: (python["path"] != need["path"], not python["headers"]), default=None)
    return _need_of(best) if best else {**need, "path": None}


def pythons_of(facts: Facts) -> list[Python]:
    return [*filter(None, facts["named_pythons"].values()), *facts["pythons"]]


def abi_of(version: str | None) -> str | None:
    """Return the ABI with which distributions and conda-forge build this version."""
    if not version:
        return None
    major, minor = numbers(version)[:2]
    return f"cp{major}{minor}" + ("mu" if major == 2 else "m" if minor < 8 else "")


def _resolved(request: str, facts: Facts) -> Python | None:
    if request in facts["named_pythons"]:
        return facts["named_pythons"][request]
    if "/" in request:
        return next((python for python in pythons_of(facts) if python["path"] == request), None)
    version = _version_shown(request)
    return next((python for python in pythons_of(facts) if version and satisfies(python["version"], version)), None)


def _version_shown(request: str) -> str | None:
    match = _VERSIONED.fullmatch(posixpath.basename(request.strip()))
    if not match:
        return None
    return "2.7" if match[3] else f"{match[1]}.{int(match[2])}"


def _need_of(python: Python) -> PythonNeed:
    return {"version": leading(python["version"], 2), "abi": python["abi"], "path": python["path"]}


def _gets_headers(python: Python, facts: Facts) -> bool:
    return is_distributions(python) and python["version"].startswith("3") and facts["os"]["family"] is not None
