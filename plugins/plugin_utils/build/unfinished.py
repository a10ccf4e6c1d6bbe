"""Chooses the builds to cancel."""

from collections.abc import Mapping
from typing import TypedDict

from ...module_utils.build.status import UNFINISHED
from ...module_utils.errors import FleetError
from ...module_utils.records.facts import Facts, build_home_of


class Unfinished(TypedDict):
    builder: str
    home: str
    ids: list[str]


def unfinished_builds(facts: Mapping[str, Facts], prefix: str) -> list[Unfinished]:
    """An empty `prefix` chooses all."""
    named = {build_id for own in facts.values() for build_id in own["builds"] if build_id.startswith(prefix)}
    if prefix and len(named) != 1:
        found = f"is the start of {', '.join(sorted(named))}" if named else "names no build on these hosts"
        raise FleetError("bad-setting", f"`{prefix}` {found}.", "Give an id that `tffleet plan` shows.")
    builders: list[Unfinished] = []
    for builder, own in sorted(facts.items()):
        if ids := sorted(
            key for key, status in own["builds"].items() if key in named and status["state"] in UNFINISHED
        ):
            builders.append({"builder": builder, "home": build_home_of(own), "ids": ids})
    return builders
