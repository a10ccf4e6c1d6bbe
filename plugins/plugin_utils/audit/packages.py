"""Tells from the probe's facts which hosts have which version of a Python package."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version

from ...module_utils.environment.generations import id_in
from ...module_utils.errors import FleetError
from ...module_utils.records.facts import Facts
from ...module_utils.records.install import Installed
from ...module_utils.users.embedded.distributions import family_of
from ..wording import folded

HEADINGS = ("Package", "Version", "Hosts", "Environment", "Where")
Row = dict[str, Any]


def parse_requirement(text: str | None) -> Requirement | None:
    try:
        requirement = Requirement(text) if text else None
        if requirement and (requirement.url or requirement.marker):
            raise InvalidRequirement(text)
    except InvalidRequirement as error:
        message = f"{text!r} is not a package's name."
        raise FleetError("bad-setting", message, "Write it like urllib3, or like 'urllib3<2.6'.") from error
    return requirement


def environments_of(facts: Facts) -> dict[str, Installed]:
    """Return the environments in which something is live, also those that the inventory no longer names."""
    return {name: item for name, item in {**facts["installs"], **facts["unnamed"]}.items() if item["live"]}


def own_packages(installed: Installed) -> list[tuple[str, str]]:
    """Return the names and versions of what lies in the environment itself, with a stock TensorFlow that is live."""
    users, live = installed["users"], installed["live"]
    added = [(package["name"], package["version"]) for package in users["added"]] if users else []
    return [*added, (canonicalize_name(live["package"]), live["version"])] if live and not live["id"] else added


def packages_on(facts: Mapping[str, Facts], requirement: Requirement | None) -> list[Row]:
    return [
        {"host": host, "environment": name, "package": package, "version": version} | place
        for host, own in facts.items()
        for name, installed in environments_of(own).items()
        for place, versions in _places(installed)
        for package, version in sorted(versions.items())
        if requirement is None or _matches(requirement, package, version)
    ]


def _places(installed: Installed) -> Iterator[tuple[Row, Mapping[str, str]]]:
    """Yield each place with its packages. Those of the live wheel are not listed again for a venv that follows it."""
    users, live = installed["users"], installed["live"]
    if not (users and live):
        return
    current = os.path.basename(live["folder"]) if live["id"] else ""
    yield {"where": "build", "build": live["id"], "venv": None}, users["installs"].get(current, {})
    yield {"where": "environment", "build": None, "venv": None}, dict(own_packages(installed))
    for venv in (*users["venvs"], *users["pinned_venvs"]):
        own = {package["name"]: package["version"] for package in venv["packages"]}
        yield {"where": "venv", "build": None, "venv": venv["path"]}, own
        if venv["build"] != current or venv["pin"]:
            place = {"where": "build", "build": id_in(venv["build"]), "venv": venv["path"]}
            yield place, users["installs"].get(venv["build"], {})


def _matches(requirement: Requirement, package: str, version: str) -> bool:
    """Tell whether a package is the one looked for.

    `tensorflow` also means tensorflow-cpu, and a version that cannot be compared counts as a match.
    """
    name = canonicalize_name(requirement.name)
    if name not in (package, *family_of(package)[:1]):
        return False
    try:
        return requirement.specifier.contains(Version(version), prereleases=True)
    except InvalidVersion:
        return True


def table_of(rows: Iterable[Row]) -> list[list[str]]:
    """Return the cells under HEADINGS. Hosts that are alike share a line."""
    hosts: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for row in rows:
        where = row["where"]
        if row["venv"]:
            where = f"venv {row['venv']}" + (f", from wheel {row['build'][:12]}" if row["build"] else "")
        hosts[row["package"], row["version"], row["environment"], where].append(row["host"])
    return [[name, version, folded(alike), *rest] for (name, version, *rest), alike in sorted(hosts.items())]
