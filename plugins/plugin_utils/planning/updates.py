"""Chooses the update that each environment gets, and finds the updates that are due.

An update is the same wheel with newer dependencies, under an id of its own. It names the id that it started from, and
takes that one's place in later plans.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from packaging.utils import InvalidName, canonicalize_name
from packaging.version import Version

from ...module_utils.environment.generations import content_in, id_in
from ...module_utils.errors import FleetError
from ...module_utils.records.manifest import Manifest, UpdateRecord, content_of, update_of
from ..problems import Problem
from ..recipe.target import Identity, Target
from ..release.requirements import constraints_for, constraints_of
from ..wheelhouse.requests import outdates, versions_of
from ..wheelhouse.updater import Update
from .adoption import bounds_of_cpu, resolver_among
from .survey import Survey


class Updates:
    def __init__(self, survey: Survey) -> None:
        self._survey = survey
        self._by_root: dict[str, list[tuple[UpdateRecord, Manifest]]] = defaultdict(list)
        for manifest in survey.manifests.values():
            if record := update_of(manifest):
                root, content = id_in(record["of"]), content_in(record["of"])
                # tf_refresh has resolved everything anew if the root has another content now.
                if root not in survey.described or content_of(survey.described[root]) == content:
                    self._by_root[root].append((record, manifest))

    def latest(self, target: Target) -> Target:
        """Under a hold, only an update counts that was made after the rollback."""
        if not (self._by_root and target.id) or target.settings.pin or target.settings.refresh:
            return target
        own = update_of(self._survey.described[target.id]) if target.id in self._survey.described else None
        root = id_in(own["of"]) if own else target.id
        facts, holds = self._survey.known(target.host), target.binding_holds.holds if target.binding_holds else ()
        fitting = [
            (record["number"], record["at"], manifest["id"])
            for record, manifest in self._by_root.get(root, ())
            if (record["hosts"] is None or target.host in record["hosts"])
            and not (facts and facts["libc"] and outdates(manifest, facts["libc"]))
            and all(record["at"] > hold.at and manifest["id"] != hold.left.id for hold in holds)
        ]
        if not fitting or target.id == target.build:  # its own packages are yet to come
            return target
        compiled = not (target.settings.wheel or target.binding_holds)
        return replace(target, id=max(fitting)[2], root=root, build=target.build or (root if compiled else None))


def package_names(typed: Iterable[str]) -> tuple[str, ...]:
    try:
        return tuple(dict.fromkeys(canonicalize_name(name.strip(), validate=True) for name in typed))
    except InvalidName as error:
        remedy = "Give names alone, such as urllib3. A bound on a version belongs in tf_constraints."
        raise FleetError("bad-setting", f"A package's {error}.", remedy) from error


def plan_updates(targets: Sequence[Target], survey: Survey) -> list[Update]:
    """List the updates that are due. A run has only one round of them."""
    alike: dict[str, list[Target]] = defaultdict(list)
    for target in targets if not survey.updated else ():
        if target.id and target.id != target.build and target.host in survey.facts and _due(target, survey):
            alike[target.id].append(target)
    return [_update(survey.manifests[key], group, survey) for key, group in alike.items()]


def _due(target: Target, survey: Survey) -> set[str]:
    """List the packages that `update` names, and those that a change of settings would take back."""
    wanted, live = survey.manifests.get(target.id or ""), _live(target, survey)
    holds = target.binding_holds.holds if target.binding_holds else ()
    record = update_of(live) if live and not any(hold.covers(Identity.of(live)) for hold in holds) else None
    if not (wanted and (survey.updating or record)) or target.settings.pin:
        return set()
    versions, floors = versions_of(wanted), record["packages"] if record else {}
    behind = {name for name, floor in floors.items() if name in versions and versions[name] < Version(floor)}
    return behind | (versions.keys() & survey.updating)


def _update(start: Manifest, targets: Sequence[Target], survey: Survey) -> Update:
    oldest = resolver_among(targets, survey)
    constraints = [
        *constraints_for(start["package"], start["version"], oldest.python["version"]),
        *(constraints_of(start) if oldest.binding_holds else oldest.settings.constraints),
        *(bound for target in targets for bound in bounds_of_cpu(target, survey.facts[target.host])),
    ]
    # What was tried on some hosts does not reach the others by way of a later update.
    earlier = [start, *filter(None, (_live(target, survey) for target in targets))]
    limited = (survey.updating and survey.limited) or any((update_of(m) or {"hosts": None})["hosts"] for m in earlier)
    asked = next(iter(start["recipe"].get("requests", [{}])))
    return Update(
        id=start["id"],
        packages=sorted({name for target in targets for name in _due(target, survey)}),
        constraints=list(dict.fromkeys(constraints)),
        avoided=sorted({bound for target in targets for bound in _avoided(start, target, survey)}),
        hosts=list(dict.fromkeys(target.host for target in targets)),
        for_all=not limited,
        resolver=oldest.host,
        environment=oldest.name,
        request={"architecture": survey.facts[oldest.host]["architecture"], "extras": asked.get("extras", [])},
    )


def _avoided(start: Manifest, target: Target, survey: Survey) -> Iterator[str]:
    """Yield the versions that were rolled back, which an update of another package must not bring back."""
    if record := update_of(start):
        yield from record["avoided"]
    versions = versions_of(start)
    for hold in target.binding_holds.holds if target.binding_holds else ():
        left = survey.described.get(hold.left.id)
        if left and left["wheel"] == start["wheel"] and (record := update_of(left)):
            newer = (item for item in record["packages"].items() if versions.get(item[0]) != Version(item[1]))
            yield from (f"{name}!={version}" for name, version in newer)


def update_problems(targets: Sequence[Target], survey: Survey) -> Iterator[Problem]:
    """Yield the updates that failed, and those that were asked for and cannot be made."""
    for target in targets:
        outcome = survey.updated.get(target.id or "")
        if isinstance(outcome, FleetError):
            yield Problem.of(outcome, target.host, target.name)
    if not survey.updating:
        return
    for target in targets:
        names = " and ".join(sorted(_names_in([_live(target, survey)]) & set(survey.updating)))
        if names and (obstacle := _obstacle(target, survey)):
            message = f"{names} cannot be updated here: {obstacle[0]}"
            yield Problem("error", "python-dependency", message, obstacle[1], target.host, target.name)
    wanted = [survey.manifests.get(target.id or "") if target.id != target.build else None for target in targets]
    known = _names_in([*wanted, *(_live(target, survey) for target in targets)])
    is_all_known = all(manifest or _obstacle(target, survey) for target, manifest in zip(targets, wanted, strict=True))
    if is_all_known and (unknown := sorted(set(survey.updating) - known)):
        message = f"No wheel of these hosts has a dependency named {' or '.join(unknown)}."
        remedy = "`tffleet packages` lists them. For another TensorFlow, change tf_version or tf_wheel."
        yield from (Problem("error", "bad-setting", message, remedy, target.host) for target in targets)


def _obstacle(target: Target, survey: Survey) -> tuple[str, str] | None:
    if target.settings.pin:
        return "tf_pin names the exact wheel.", "Take tf_pin out, update, and pin the new id."
    if not target.settings.wheel and (target.build or target.id) not in survey.manifests:
        return "the wheelhouse lacks the wheel that this host is to run.", "Run `tffleet build`, and then the update."
    live, wanted = _live(target, survey), survey.manifests.get(target.id or "")
    if live and wanted and live["wheel"]["sha256"] != wanted["wheel"]["sha256"] and target.settings.switch:
        return (
            f"the inventory asks for another wheel than the live one, and that would go live too: {wanted['version']}.",
            "Run `tffleet rollout` first. To update the live wheel, put its settings back, or give them with -e.",
        )
    return None


def _names_in(manifests: Iterable[Manifest | None]) -> set[str]:
    return {name for manifest in manifests if manifest for name in versions_of(manifest)}


def _live(target: Target, survey: Survey) -> Manifest | None:
    installed = survey.installed(target.host, target.name)
    return survey.described.get(installed["id"] or "") if installed else None
