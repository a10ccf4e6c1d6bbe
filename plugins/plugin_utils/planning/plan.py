"""The plan says which wheels there should be, who builds them, and what stands in the way."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, TypedDict

from ...module_utils.records.facts import Facts
from ...module_utils.records.needs import CompilerNeed, CudaNeed, Providers, PythonNeed
from ...module_utils.records.source import Source
from ...module_utils.records.status import BuildState
from ...module_utils.redaction import public
from ..problems import Problem
from ..recipe.target import Target
from ..wheelhouse.updater import Update

PLAN_FORMAT = 1


class Order(TypedDict):
    """This is one build as the builder's roles receive it."""

    id: str
    key: str  # the id, or ID@HOST where a host only gets the tools for the build
    builder: str
    hosts: list[str]
    begun: bool  # the builder has it queued, running or done, so there is nothing to prepare
    home: str  # the builder's tf_home
    group: str | None  # and its tf_group
    recipe: dict[str, Any]  # Recipe.to_json()
    source: Source
    io_source: Source  # TensorFlow I/O's. Its ref waits for the checkout, which tells the release
    # The next three are as this builder has them, or must get them.
    python: PythonNeed
    compiler: CompilerNeed
    cuda: CudaNeed | None
    default_compiler: bool  # that compiler comes with the system packages
    compiler_facts: Facts  # only those that the choice of a compiler reads, for when the checkout is another release
    packages: list[str]  # system packages that the builder lacks or may lack, by tffleet's own names for them
    providers: Providers
    distdir: list[str]
    bundle: str | None  # the builder's tf_bundle
    environment: dict[str, str]  # tf_network_env, for each task's `environment`
    options: dict[str, Any]  # the builder's BuilderSettings, by field name
    wheelhouse: str  # tf_wheelhouse of the hosts that want it


@dataclass(frozen=True)
class PlannedBuild:
    id: str
    hosts: list[str]
    builder: str | None
    reason: str  # why that builder, or why none
    state: BuildState | None  # on the builder, if it has begun
    cached: bool
    provisional: bool
    package: str
    version: str
    python: str | None
    cpu: str | None
    features: list[str]
    compiler: str
    cpu_flags: list[str] | None
    bazel: str
    configure_env: dict[str, str]
    command: list[str]
    fixes: list[dict[str, str]]
    changed: list[str]  # the inputs in which it differs from what its hosts run now
    recipe: dict[str, Any]
    hours: float | None = None  # that it is expected to take from now on, without any wait
    faster: list[str] = field(default_factory=list)  # other ways, where a slow host would compile for itself


@dataclass(frozen=True)
class Adoption:
    wheel: str  # tf_wheel
    id: str | None  # unknown until a requirement is resolved
    hosts: list[str]
    cached: bool
    request: dict[str, Any]
    resolver: str  # the host whose pip finds the dependencies
    environment: str  # of that host


@dataclass(frozen=True)
class Placement:
    """This says, for people, which wheel one environment of one host gets."""

    host: str
    environment: str
    id: str | None
    cpu: str | None
    stock_wheel_runs: bool | None
    interpreter: str | None = None  # the Python that the environment is made from
    build: str | None = None  # with tf_extra_packages, the id of the wheel that they are added to
    wheel: str | None = None  # what is adopted in place of a build
    reason: str | None = None  # with `tf_wheel: stock`, why it gets PyPI's wheel or a build
    version: str | None = None  # of that id
    live: str | None = None  # the id that is live now, or `stock`
    live_version: str | None = None
    hold: dict[str, Any] | None = None


@dataclass(frozen=True)
class Plan:
    builds: list[PlannedBuild] = field(default_factory=list)
    adoptions: list[Adoption] = field(default_factory=list)
    placements: list[Placement] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    targets: list[Target] = field(default_factory=list)  # those that may go on
    orders: list[Order] = field(default_factory=list)
    hours: float | None = 0.0  # until the last build that will run has ended
    updates: list[Update] = field(default_factory=list)

    def to_json(self) -> dict[str, Any]:
        whole = {
            "format": PLAN_FORMAT,
            "builds": [vars(build) | {"state": build.state and build.state.value} for build in self.builds],
            "hours": self.hours,
            "adoptions": [vars(adoption) for adoption in self.adoptions],
            "hosts": [vars(placement) for placement in self.placements],
            "problems": [vars(problem) for problem in self.problems],
        }
        return dict(public(whole))


# Each delegating host has builders, and each of those the keys of its orders.
DelegatingHosts = dict[str, dict[str, list[str]]]


def assign_delegating_hosts(orders: Sequence[Order], hosts: Sequence[str]) -> DelegatingHosts:
    """Give each builder a host that delegates to it, since a builder outside --limit cannot be a play's host.

    `hosts` are inside the limit and answer. One that builds nothing itself is the better choice.
    """
    builders: dict[str, list[str]] = {}
    for order in orders:
        builders.setdefault(order["builder"], []).append(order["key"])
    inside = set(hosts)
    spare = itertools.cycle([host for host in hosts if host not in builders] or hosts)
    delegating_hosts: DelegatingHosts = {}
    for builder, ids in builders.items():
        delegating_hosts.setdefault(builder if builder in inside else next(spare), {})[builder] = ids
    return delegating_hosts
