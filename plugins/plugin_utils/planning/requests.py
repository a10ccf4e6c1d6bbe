"""Resolves each host's settings and facts into requests, one for each environment and Python."""

import json
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeVar

from packaging.version import Version

from ...module_utils.environment.generations import generations_of, id_in, is_short_for, name_of, resolve_id
from ...module_utils.errors import FleetError
from ...module_utils.records.facts import Facts
from ...module_utils.records.manifest import Manifest, build_of, name_for
from ...module_utils.redaction import public
from ..cpu.features import Cpu
from ..cpu.target import target_cpu
from ..cuda.choice import cuda_for, cuda_to_provide
from ..instructions.compose import Instructions, instructions_for
from ..preflight.adopted import wheel_of_version
from ..preflight.stock import STOCK, choose_stock
from ..problems import Problem
from ..recipe.model import Recipe, compile_key, faults_of, unmended_in
from ..recipe.python import python_for
from ..recipe.target import Target
from ..release.known import Release, release_for
from ..settings.model import Settings
from ..wheelhouse.failures import request_digest
from ..wheelhouse.requests import keeps_to
from .adoption import adopted_id, adopted_release
from .holds import holds_binding, in_its_place, known_holds
from .survey import Purpose, Survey
from .updates import Updates

Value = TypeVar("Value")


@dataclass(frozen=True)
class Request:
    """This is what one environment asks for, before equal recipes are joined into builds."""

    target: Target
    cpu: Cpu | None
    recipe: Recipe | None  # None for a wheel to adopt
    release: Release
    reason: str | None = None  # with `tf_wheel: stock`, why it gets PyPI's wheel or a build


class Requests:
    """Like hosts share one Recipe object, so that its id is hashed once."""

    def __init__(self, survey: Survey, purpose: Purpose = Purpose.PLAN) -> None:
        self._survey, self._purpose, self._holds = survey, purpose, known_holds(survey)
        self._reuse, self._updates = Reuse(survey), Updates(survey)
        self._recipes: dict[tuple[Settings, Cpu | None, str | None, str], Recipe] = {}

    def of(self, host: str) -> tuple[list[Request], list[Problem]]:
        requests: dict[str, Request] = {}
        problems = []
        for environment, settings in self._survey.settings[host].environments.items():
            for python in settings.python:
                try:
                    request = self._updated(self._request(host, environment, settings, python))
                    request = self._under_holds(self._with_fault(request))
                except FleetError as error:
                    problems.append(Problem.of(error, host, environment))
                else:
                    requests.setdefault(request.target.name, request)
        return list(requests.values()), problems

    def _under_holds(self, request: Request) -> Request:
        """If a rollback holds the requested wheel off this host, ask for the wheel that it stays on."""
        binding = (
            None if self._purpose == Purpose.PROVISION else holds_binding(request.target, self._holds, self._survey)
        )
        if binding is None:
            return request
        if self._purpose == Purpose.ROLLBACK:
            return replace(request, target=replace(request.target, binding_holds=binding))
        target = in_its_place(replace(request.target, root=None), binding, request.cpu, self._survey)
        return (
            self._updated(replace(request, target=target, recipe=None, reason=None))
            if target.binding_holds
            else request
        )

    def _with_fault(self, request: Request) -> Request:
        installed = self._survey.installed(request.target.host, request.target.name)
        fault = fault_of(installed["id"], self._survey, request.recipe) if installed and installed["id"] else None
        return replace(request, target=replace(request.target, fault=fault)) if fault else request

    def _request(self, host: str, environment: str, settings: Settings, requested_python: str) -> Request:
        """Make one request, in which tf_wheel is the requirement that pip will get, or unset for a build."""
        facts, reason, digest = self._survey.known(host), None, request_digest(settings)
        if settings.wheel == STOCK and settings.pin:
            settings = replace(settings, wheel=None)
        elif settings.wheel == STOCK:
            release, python = release_for(replace(settings, wheel=None)), python_for(requested_python, facts)
            settings, reason = choose_stock(
                settings, release, target_cpu(settings.cpu, facts), python["version"], facts
            )
        elif settings.wheel and not settings.pin:
            settings = replace(settings, wheel=wheel_of_version(settings))
        request = self._resolved(host, environment, settings, requested_python)
        return replace(request, target=replace(request.target, request_digest=digest), reason=reason)

    def _resolved(self, host: str, environment: str, settings: Settings, requested_python: str) -> Request:
        facts: Facts | None = self._survey.known(host)
        pinned = pinned_id(settings.pin, facts, self._survey) if settings.pin else None
        if manifest := self._survey.described.get(pinned or ""):
            release = release_for(replace(Settings(), version=Version(manifest["version"]).public))
        else:
            release = adopted_release(settings) if settings.wheel else release_for(settings)
        cpu = target_cpu(settings.cpu, facts)
        python = python_for(requested_python, facts)
        cuda = cuda_for(settings, release, facts)
        name = environment if len(settings.python) == 1 else f"{environment}-py{python['version'] or '3'}"
        target = Target(host, name, settings, None, python, cuda)
        if pinned:
            return Request(replace(target, id=pinned), cpu, None, release)
        if settings.wheel:
            return Request(replace(target, id=adopted_id(target, self._survey)), cpu, None, release)
        libc = facts["libc"] if facts else None
        key = (settings, cpu, libc, json.dumps([python, cuda]))
        if key not in self._recipes:
            patches = _or_raise(self._survey.patches[entry] for entry in settings.patches)
            self._recipes[key] = Recipe(settings, cpu, libc, python, cuda, patches)
        recipe = self._reuse.recipe_for(self._recipes[key], facts)
        base = recipe.id if self._has_own_packages(recipe) else None
        target = replace(target, id=recipe.id, build=base, cuda=cuda_to_provide(cuda, release))
        return Request(
            replace(target, id=adopted_id(target, self._survey)) if target.build else target, cpu, recipe, release
        )

    def _has_own_packages(self, recipe: Recipe) -> bool:
        """Return whether the host needs other dependencies than its build has, or may come to have."""
        settings, built = recipe.settings, self._survey.manifests.get(recipe.id)
        if built and not settings.refresh:
            return bool(settings.extras) or not keeps_to(built, settings.constraints)
        return bool(settings.extras) or recipe.apart.id != recipe.id

    def _updated(self, request: Request) -> Request:
        target = self._updates.latest(request.target)
        return request if target is request.target else replace(request, target=target)


def fault_of(build_id: str, survey: Survey, wanted: Recipe | None = None) -> str | None:
    """Say why a wheel must be replaced. One that the wheelhouse lacks is known by the id that `wanted` once had."""
    manifest = survey.described.get(build_id)
    built = (build_of(manifest) if manifest else None) or build_id
    if built in survey.described:
        faults = unmended_in(survey.described[built]["recipe"])
    else:
        faults = faults_of(wanted.inputs) if wanted and built == wanted.unmended_id else []
    return f"Wheel {build_id[:16]} must be replaced: {'; '.join(row.effect for row in faults)}." if faults else None


def pinned_id(pin: str, facts: Facts | None, survey: Survey) -> str:
    """Return the whole id that tf_pin means. It takes the same forms as `rollback --to`."""
    names = [name_for(manifest) for manifest in survey.described.values() if is_short_for(id_in(pin), manifest["id"])]
    for installed in facts["installs"].values() if facts else ():
        users = installed["users"]
        names += [*map(name_of, generations_of(installed)), *(users["pinned"] if users else ())]
    try:
        name = resolve_id(pin, names)
    except FleetError as error:
        raise FleetError(error.cause, f"tf_pin: {error.message}", f"{error.remedy} Put it in quotes.") from error
    if name is None:
        message = f"tf_pin is {pin!r}, which is neither in the wheelhouse nor on this host."
        raise FleetError("bad-setting", message, "Take an id from `tffleet history`, in quotes.")
    return id_in(name)


def _or_raise(values: Iterable[Value | FleetError]) -> tuple[Value, ...]:
    good = []
    for value in values:
        if isinstance(value, FleetError):
            raise value
        good.append(value)
    return tuple(good)


@dataclass(frozen=True)
class Demand:
    """This is one recipe and the hosts that want it."""

    recipes: dict[str, Recipe]  # by host; equal in id, but each with that host's paths and settings
    release: Release

    @property
    def recipe(self) -> Recipe:
        return next(iter(self.recipes.values()))

    @cached_property
    def refresh(self) -> bool:
        return any(recipe.settings.refresh for recipe in self.recipes.values())

    @cached_property
    def usual_instructions(self) -> Instructions:
        """These are the instructions for a builder that has the release's own compiler."""
        return instructions_for(self.recipe, self.release)


class Reuse:
    """This finds the stored wheel that serves a recipe, so that a bound on a mere dependency compiles nothing.

    An earlier tffleet hashed all of tf_constraints, and the wheels that it built keep their ids.
    """

    def __init__(self, survey: Survey) -> None:
        self._survey = survey
        self._stored: dict[str, list[Manifest]] = defaultdict(list)
        for manifest in survey.described.values():
            if "ref" in manifest["recipe"]:
                self._stored[compile_key(manifest["recipe"])].append(manifest)
        self._found: dict[str, list[Manifest]] = {}
        self._on_hosts = {key for facts in survey.facts.values() for key in (*facts["builds"], *_live_on(facts))}

    def recipe_for(self, recipe: Recipe, facts: Facts | None) -> Recipe:
        constraints, stored = recipe.settings.constraints, self._builds_of(recipe)
        if recipe.settings.bundle:  # with no index at hand, only a build can resolve dependencies
            stored = [manifest for manifest in stored if keeps_to(manifest, constraints)]
        if not stored:
            return recipe.apart if recipe.settings.bundle or recipe.apart.id in self._on_hosts else recipe
        live = _live_on(facts) if facts else []
        running = {build_of(self._survey.described[key]) or key for key in live if key in self._survey.described}

        def preference(manifest: Manifest) -> tuple[bool, bool, bool, str]:
            key = manifest["id"]
            return key in self._survey.manifests, key in running, keeps_to(manifest, constraints), key

        best = max(stored, key=preference)
        return recipe if best["id"] == recipe.id else _hashed_as(recipe, best)

    def _builds_of(self, recipe: Recipe) -> list[Manifest]:
        """Return the manifests of the stored wheels that were compiled as this recipe would be.

        A manifest has its recipe's secrets masked, and then only its id tells whether they were these.
        """
        if recipe.compile_key not in self._found:
            shown = public(recipe.inputs)
            self._found[recipe.compile_key] = [
                manifest
                for manifest in self._stored.get(compile_key(shown), [])
                if shown == recipe.inputs or _hashed_as(recipe, manifest).id == manifest["id"]
            ]
        return self._found[recipe.compile_key]


def _hashed_as(recipe: Recipe, manifest: Manifest) -> Recipe:
    return replace(recipe, hashed=tuple(manifest["recipe"].get("constraints", ())))


def _live_on(facts: Facts) -> list[str]:
    return [installed["id"] for installed in facts["installs"].values() if installed["id"]]
