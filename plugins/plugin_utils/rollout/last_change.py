"""Finds the fleet's last change, which is all that a plain rollback undoes."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import NamedTuple

from ...module_utils.install.generations import builds_of, has_rolled_back, name_of
from ...module_utils.records.install import Build, Installed

_ONE_UPGRADE = timedelta(days=7)  # its wheels are finished, and go live, on different nights
_ONE_RUN = timedelta(minutes=10)  # for events of earlier releases, which do not name their run


class Switch(NamedTuple):
    """An environment's last install. A rollback may have undone it since."""

    environment: str
    before: Build
    after: Build
    run: str | None
    at: datetime

    def belongs_with(self, other: "Switch") -> bool:
        apart = abs(self.at - other.at)
        if self.run == other.run and (self.run or apart <= _ONE_RUN):
            return True
        if self.new_wheel and self.new_wheel == other.new_wheel:
            return True
        return self.upgrade is not None and self.upgrade == other.upgrade and apart <= _ONE_UPGRADE

    @property
    def new_wheel(self) -> str | None:
        return self.after.get("wheel") if self.after.get("wheel") != self.before.get("wheel") else None

    @property
    def upgrade(self) -> tuple[str, str, str] | None:
        versions = (self.before["version"], self.after["version"])
        return (self.environment, *versions) if versions[0] != versions[1] else None


def builds_to_leave(environments: Iterable[tuple[str, Installed]]) -> dict[str, Build]:
    """Return the builds of the last change by their names, or none if no environment has a change to undo.

    A build counts from when it first went live, so that a host which catches up does not make an old build the last.
    """
    switches = list(filter(None, (_last_switch(name, installed) for name, installed in environments)))
    first = {name_of(switch.after): switch for switch in sorted(switches, key=lambda item: item.at, reverse=True)}
    if not first:
        return {}
    last = max(first.values(), key=lambda switch: switch.at)
    together = {name: switch.after for name, switch in first.items() if switch.belongs_with(last)}
    # A host that has just got the build which the others return to stays on it.
    goals = {name_of(switch.before) for switch in switches if name_of(switch.after) in together}
    return {name: build for name, build in together.items() if name not in goals} or together


def _last_switch(environment: str, installed: Installed) -> Switch | None:
    events, live = installed.get("switches", []), installed["live"]
    if has_rolled_back(installed):
        before, after, events = live, _named(builds_of(installed), installed.get("rejected", [])[-1:]), events[:-1]
    else:
        # The previous install may have been removed. The rollback is then refused, and not turned on other hosts.
        before, after = installed["previous"] or (live if len(events) > 1 else None), live
    if not (before and after and events):
        return None
    run = events[-1].get("run")
    at = datetime.fromisoformat((run or events[-1]["at"]).removesuffix("Z"))
    return Switch(environment, before, after, run, at)


def _named(builds: Iterable[Build], names: list[str]) -> Build | None:
    return next((build for build in builds if name_of(build) in names), None)
