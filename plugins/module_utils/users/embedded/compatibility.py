"""Judges whether a venv's own packages work on top of a generation. It runs as the venv's user, never as an admin."""

import contextlib
import json
import os
import subprocess
import sys
import tempfile
from typing import Any, Callable, Dict, Iterable, Iterator, List, Mapping, Optional, Sequence, Tuple

from . import imports
from .distributions import canonical, family_of, metadata_in, needs_of, packages_in, relies_on, versions_in
from .registry import TRIAL
from .venv_builds import site_of

MYPY = False
if MYPY:
    from ...records.users import Package, Pin

_TIME_LIMIT = 900
# Without `site`, and with the `packaging` of the install's pip. In the user's own process that would be in the way.
_INSPECT = f"""
import json, sys
installer, parent, *sites = sys.argv[1:]
sys.path += [installer, parent]
from pip._vendor.packaging.requirements import Requirement
from {__name__} import inspect_requirements
print(json.dumps(inspect_requirements(Requirement, *sites)))
"""


def unmet(
    package: "Package", needed: Iterable[Any], versions: Mapping[str, str], is_missing: Callable[[str], bool]
) -> Iterator[Tuple[str, str]]:
    """Yield each dependency that fails one of the parsed requirements `needed`, with the reason in pip's words."""
    label = f"{package['name']} {package['version']}"
    for requirement in needed:
        name, bounds = canonical(requirement.name), requirement.specifier
        with contextlib.suppress(ValueError):  # it is no version that can be compared
            if name in versions and not bounds.contains(versions[name], prereleases=True):
                yield name, f"{label} has requirement {name}{bounds}, but you have {name} {versions[name]}."
            elif is_missing(name):
                yield name, f"{label} requires {name}, which is not installed."


def inspect_requirements(parse: Callable[[str], Any], generation: str, own: str, *environment: str) -> Dict[str, Any]:
    """Return the venv's copies that must give way to the generation's, and the requirements that it fails."""

    def applying(texts: Iterable[str]) -> Iterator[Any]:
        for text in texts:
            with contextlib.suppress(ValueError, KeyError):  # pip passes over such metadata too
                requirement = parse(text)
                if not requirement.marker or requirement.marker.evaluate({"extra": ""}):
                    yield requirement

    built, needs, packages = versions_in(generation), needs_of(generation), packages_in(own)
    versions = {other: version for name, version in built.items() for other in family_of(name) or [name]}

    def gives_way(package: "Package") -> bool:
        name, bounds = package["name"], needs.get(package["name"], [])
        if bounds is None or (family_of(name) and name in versions):
            return True
        return any(unmet(package, applying(bounds), {name: package["version"]}, lambda _: False))

    hidden = [package["name"] for package in packages if gives_way(package)]
    used = [package for package in packages if package["name"] not in hidden]
    present = {*versions, *(name for site in (own, *environment) for name in versions_in(site))}
    versions = {name: version for name, version in versions.items() if name not in [item["name"] for item in used]}
    return {
        "hidden": hidden,
        "unmet": [
            [package["name"], *found]
            for package in used
            for found in unmet(package, applying(package["requires"]), versions, lambda name: name not in present)
        ],
    }


class Judge:
    """Compares generations for one venv. `sites` are the venv's site-packages, and then the environment's."""

    def __init__(self, python: str, sites: Sequence[str]) -> None:
        self._python, self._sites = python, sites
        self._inspected: Dict[str, Dict[str, Any]] = {}

    def hidden_modules(self, generation: "Pin") -> List[str]:
        """Return the modules that must come from the generation, although the venv has them too."""
        paths, needs = metadata_in(self._sites[0]), needs_of(site_of(generation))
        if not any(name in needs or family_of(name) for name in paths):
            return []
        names = {
            module for name in self._inspect(generation)["hidden"] for module in imports.all_modules_of(paths[name])
        }
        return sorted(name for name in names if not any(name[:end] in names for end in _dots_in(name)))

    def broken_by(self, new: "Pin", old: "Pin") -> Dict[str, str]:
        """Return, with the reason, each package that works with `old` and not with `new`."""
        supplied = {*versions_in(site_of(new)), *versions_in(site_of(old))}
        reliant = [package for package in packages_in(self._sites[0]) if relies_on(package, supplied)]
        if not reliant:
            return {}
        known = [item[:2] for item in self._inspect(old)["unmet"]]
        broken = {item[0]: item[2] for item in self._inspect(new)["unmet"] if item[:2] not in known}
        if broken:
            return broken
        if os.isatty(2):
            sys.stderr.write("tffleet: The admins have changed the wheel. Trying this venv's packages on it, once.\n")
        paths, hidden = metadata_in(self._sites[0]), self._inspect(new)["hidden"]
        tried = (package for package in reliant if package["name"] not in hidden)
        owners = {module: package for package in tried for module in imports.modules_of(paths[package["name"]])}
        errors = self._import(sorted(owners), new)
        before = self._import(sorted(errors), old)
        failed = ((owners[module], error) for module, error in errors.items() if module not in before)
        return {item["name"]: breakage_text(item["name"], item["version"], error) for item, error in failed}

    def _inspect(self, generation: "Pin") -> Dict[str, Any]:
        folder = generation["folder"]
        if folder not in self._inspected:
            installer = generation.get("installer") or os.path.join(folder, "installer")
            places = [installer, os.path.dirname(os.path.dirname(__file__)), site_of(generation)]
            status, output = self._run(["-S", "-c", _INSPECT, *places, *self._sites])
            if status != 0:
                raise OSError(f"The requirements could not be checked against {folder}.")
            self._inspected[folder] = json.loads(output)
        return self._inspected[folder]

    def _import(self, names: List[str], generation: "Pin") -> Dict[str, str]:
        trial = json.dumps({"build": generation, "hidden": self.hidden_modules(generation)})
        return imports.failures(names, lambda order: self._run(["-c", imports.PROGRAM, order], trial))

    def _run(self, arguments: List[str], trial: Optional[str] = None) -> Tuple[int, str]:
        with tempfile.TemporaryDirectory(prefix="tffleet-venv-") as scratch:
            try:
                finished = subprocess.run(
                    [self._python, "-I", *arguments],
                    cwd=scratch,
                    env={**os.environ, TRIAL: trial or "", "TF_FORCE_GPU_ALLOW_GROWTH": "true"},
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.DEVNULL,
                    timeout=_TIME_LIMIT,
                )
            except subprocess.TimeoutExpired as error:
                raise OSError(f"Trying the packages took more than {_TIME_LIMIT} s.") from error
        return finished.returncode, finished.stdout.decode(errors="replace")


def breakage_text(name: str, version: str, error: str) -> str:
    return f"{name} {version} does not import with this wheel: {error}"


def _dots_in(name: str) -> List[int]:
    return [index for index, character in enumerate(name) if character == "."]
