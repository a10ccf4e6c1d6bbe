"""Which hosts have which version of a Python package, as the probe's facts tell."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version

from ...module_utils.errors import FleetError
from ...module_utils.records.facts import Facts
from ...module_utils.records.install import Installed
from ...module_utils.users.embedded.distributions import family_of
from ..wording import folded

HEADINGS = ("Package", "Version", "Hosts", "Environment", "Where")
Row = dict[str, Any]


def parse_wish(text: str | None) -> Requirement | None:
    try:
        wish = Requirement(text) if text else None
        if wish and (wish.url or wish.marker):
            raise InvalidRequirement(text)
    except InvalidRequirement as error:
        message = f"{text!r} is not a package's name."
        raise FleetError("bad-setting", message, "Write it like urllib3, or like 'urllib3<2.6'.") from error
    return wish


def environments_of(facts: Facts) -> dict[str, Installed]:
    """Those that the inventory no longer names can be used as well."""
    return {name: item for name, item in {**facts["installs"], **facts.get("unnamed", {})}.items() if item["live"]}


def own_packages(installed: Installed) -> list[tuple[str, str]]:
    """Return the names and versions of what lies in the environment itself, with a stock TensorFlow that is live."""
    users, live = installed.get("users"), installed["live"]
    added = [(package["name"], package["version"]) for package in users["added"]] if users else []
    return [*added, (canonicalize_name(live["package"]), live["version"])] if live and not live["id"] else added


def packages_on(facts: Mapping[str, Facts], wish: Requirement | None) -> list[Row]:
    return [
        {"host": host, "environment": name, "package": package, "version": version} | place
        for host, own in facts.items()
        for name, installed in environments_of(own).items()
        for place, versions in _places(installed)
        for package, version in sorted(versions.items())
        if wish is None or _matches(wish, package, version)
    ]


def _places(installed: Installed) -> Iterator[tuple[Row, Mapping[str, str]]]:
    """A venv that follows the live build has that build's packages too, and they are not listed again."""
    users, live = installed.get("users"), installed["live"]
    if not (users and live):
        return
    current = os.path.basename(live["folder"]) if live["id"] else ""
    yield {"where": "build", "build": live["id"], "venv": None}, users["installs"].get(current, {})
    yield {"where": "environment", "build": None, "venv": None}, dict(own_packages(installed))
    for venv in (*users["venvs"], *users.get("pinned_venvs", [])):
        own = {package["name"]: package["version"] for package in venv["packages"]}
        yield {"where": "venv", "build": None, "venv": venv["path"]}, own
        if venv["build"] != current or venv["pin"]:
            place = {"where": "build", "build": venv["build"].partition("-")[0], "venv": venv["path"]}
            yield place, users["installs"].get(venv["build"], {})


def _matches(wish: Requirement, package: str, version: str) -> bool:
    """`tensorflow` also means tensorflow-cpu. A version that cannot be compared may be the one that is looked for."""
    name = canonicalize_name(wish.name)
    if name not in (package, *family_of(package)[:1]):
        return False
    try:
        return wish.specifier.contains(Version(version), prereleases=True)
    except InvalidVersion:
        return True


def table_of(rows: Iterable[Row]) -> list[list[str]]:
    """Return the cells under HEADINGS. Hosts that are alike share a line."""
    hosts: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for row in rows:
        where = row["where"]
        if row["venv"]:
            where = f"venv {row['venv']}" + (f", from build {row['build'][:12]}" if row["build"] else "")
        hosts[row["package"], row["version"], row["environment"], where].append(row["host"])
    return [[name, version, folded(alike), *rest] for (name, version, *rest), alike in sorted(hosts.items())]
