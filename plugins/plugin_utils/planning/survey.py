"""All that the planner may know. It is read first, so that planning does no I/O."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from ...module_utils.errors import FleetError
from ...module_utils.records.facts import Facts
from ...module_utils.records.install import Installed
from ...module_utils.records.manifest import Manifest
from ...module_utils.records.source import Patch
from ..problems import Problem
from ..settings.model import HostSettings
from ..wheelhouse.updater import Updated

# `provision` equips hosts whether or not a build is due, `rollout` starts no build, and `status` only looks at hosts.
# `rollback` is `status` that goes on whatever is wrong with the controller's files.
Purpose = Literal["build", "plan", "provision", "rollout", "status", "rollback"]


@dataclass(frozen=True)
class Survey:
    hosts: Sequence[str]  # inside the limit, in the inventory's order
    settings: Mapping[str, HostSettings]  # of those, and of the hosts that they name as builders
    facts: Mapping[str, Facts] = field(default_factory=dict)
    absences: Mapping[str, Problem] = field(default_factory=dict)  # hosts that were asked and did not answer
    named: Mapping[str, Sequence[str]] = field(default_factory=dict)  # the hosts behind each tf_builder
    patches: Mapping[str, Patch | FleetError] = field(default_factory=dict)  # by entry of tf_patches
    wheel_files: Mapping[str, str | FleetError] = field(default_factory=dict)  # the SHA-256 of each tf_wheel file
    adopted: Mapping[str, str | FleetError] = field(default_factory=dict)  # ids that this run resolved, by request
    manifests: Mapping[str, Manifest] = field(default_factory=dict)  # by id, from the hosts' wheelhouses
    problems: Sequence[Problem] = ()  # met while reading
    damaged: Mapping[str, Manifest] = field(default_factory=dict)  # those of builds whose files are not whole
    remembered: Mapping[str, Facts] = field(default_factory=dict)  # of hosts that are off, from an earlier probe
    holds: Mapping[str, Any] = field(default_factory=dict)  # the entries of the wheelhouses' holds.json
    updating: Sequence[str] = ()  # the dependencies that `update` names, by their canonical names
    limited: bool = False  # the inventory has more hosts than these
    updated: Mapping[str, Updated | FleetError] = field(default_factory=dict)  # in this run, by the id that it began at

    @cached_property
    def described(self) -> Mapping[str, Manifest]:
        return {**self.damaged, **self.manifests}

    def known(self, host: str) -> Facts | None:
        return self.facts.get(host) or self.remembered.get(host)


def held_by(facts: Facts) -> set[str]:
    return {build_id for installed in facts["installs"].values() for build_id in held_in(installed)}


def held_in(installed: Installed) -> set[str]:
    builds = (installed["live"], installed["previous"], installed["staged"], *installed.get("earlier", []))
    users = installed.get("users")
    pinned = {name.partition("-")[0] for name in users.get("pinned", []) if name} if users else set()
    return {build["id"] for build in builds if build and build["id"]} | pinned
