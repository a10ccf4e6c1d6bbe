"""Plans for wheels that tf_wheel names in place of a build, and for builds that get tf_extra_packages."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from packaging.requirements import Requirement
from packaging.version import Version

from ...module_utils.errors import FleetError
from ...module_utils.records.facts import Facts
from ...module_utils.records.manifest import CUDA_EXTRA, Manifest, brings_cuda, public_request
from ...module_utils.storage import digest_of
from ..cpu.target import target_cpu
from ..preflight.adopted import named_wheel
from ..recipe.target import Target
from ..release.known import Release, release_for
from ..release.requirements import cpu_constraints, is_bounded
from ..settings.model import Settings
from ..wheelhouse.requests import Request, id_for, meets
from .plan import Adoption
from .survey import Survey, held_by


def adopted_release(settings: Settings) -> Release:
    """Return the release that the wheel's name or pin states, or else the newest."""
    wheel = settings.wheel or ""
    if exact := named_wheel(wheel).version:
        version = exact.public
    else:
        pins = [item.version for item in Requirement(wheel).specifier if item.operator in ("==", "~=")]
        version = pins[0].removesuffix(".*") if pins else "master"
    return release_for(replace(Settings(), version=version))


def version_of(target: Target, manifests: Mapping[str, Manifest | None]) -> str | None:
    """Return the version of a target's wheel or, until that is made, the one that its settings state."""
    manifest = manifests.get(target.id or "") or manifests.get(target.build or "")
    if manifest:
        return manifest["version"]
    if not target.settings.wheel:
        return None if target.settings.pin else target.settings.version
    stated = named_wheel(target.settings.wheel).version
    return str(stated) if stated else None


def request_of(target: Target, survey: Survey) -> Request:
    facts, extras = survey.facts.get(target.host), sorted(target.settings.extras)
    asked: Request = {
        "wheel": f"build {target.build}" if target.build else target.settings.wheel or "",
        "python": target.python["abi"],
        "architecture": facts["architecture"] if facts else None,
        "constraints": list(target.settings.constraints),
    } | ({"extra_packages": extras} if extras else {})
    if target.settings.wheel and (own := named_wheel(target.settings.wheel).extras):
        asked["extras"] = list(own)
    elif target.binding_holds and (base := survey.manifests.get(target.build or "")) and brings_cuda(base):
        asked["extras"] = [CUDA_EXTRA]  # the wheel that stays under a hold keeps its libraries
    request, bounds = public_request(asked), bounds_of_cpu(target, facts)
    held = held_by(facts) if bounds and facts and not target.settings.refresh else ()
    # What the host has stays, if it keeps to the bounds without having been asked to.
    if any(meets(survey.described[key], request, bounds) for key in held if key in survey.described):
        return request
    return request | {"constraints": [*request["constraints"], *bounds]}


def bounds_of_cpu(target: Target, facts: Facts | None) -> list[str]:
    settings, cpu = target.settings, target_cpu(target.settings.cpu, facts)
    if not is_bounded(cpu):
        return []
    release = adopted_release(settings) if settings.wheel else release_for(settings)
    return cpu_constraints(release, target.python["version"], cpu)


def adopted_id(target: Target, survey: Survey) -> str | None:
    """Return the id of an adopted wheel. Until that is resolved, it is None or the id of the wheel that it adds to."""
    request, facts = request_of(target, survey), survey.facts.get(target.host)
    sha256 = _wheel_of(target, request, survey)
    if not sha256:
        return target.build
    return id_for(target.build or sha256, request, facts and facts["libc"], survey.described)


def _wheel_of(target: Target, request: Request, survey: Survey) -> str | None:
    """Return the wheel's SHA-256, if it is known. A requirement stays with the wheel that it resolved to before."""
    resolved, file = survey.adopted.get(digest_of(request)), survey.wheel_files.get(target.settings.wheel or "")
    for known in (resolved, file):
        if isinstance(known, FleetError):
            raise known
    if isinstance(file, str):
        return file
    if isinstance(resolved, str):
        found = [survey.described.get(resolved)]
    elif target.settings.refresh:
        return None
    elif target.build:
        found = [survey.manifests.get(target.build)]
    else:
        found = [item for item in survey.described.values() if request in item["recipe"].get("requests", ())]
    newest = max(filter(None, found), key=lambda item: Version(item["version"]), default=None)
    return newest["wheel"]["sha256"] if newest else None


def plan_adoptions(targets: Sequence[Target], survey: Survey) -> list[Adoption]:
    alike: dict[tuple[str, str | None], list[Target]] = defaultdict(list)
    for target in targets:
        if (target.settings.wheel or target.build) and not target.settings.pin and (target.root or "") != target.build:
            alike[digest_of(request_of(target, survey)), target.id].append(target)
    return [_adoption(group, survey) for group in alike.values()]


def _adoption(targets: Sequence[Target], survey: Survey) -> Adoption:
    oldest = resolver_among(targets, survey)
    request = request_of(oldest, survey)
    stored, base = survey.manifests.get(oldest.id or ""), survey.manifests.get(oldest.build or "")
    fits = stored is not None and stored is not base and (base is None or base["wheel"] == stored["wheel"])
    cached = fits and not any(target.settings.refresh for target in targets)
    hosts = list(dict.fromkeys(target.host for target in targets))
    return Adoption(request["wheel"], oldest.id, hosts, cached, request, oldest.host, oldest.name)


def resolver_among(targets: Sequence[Target], survey: Survey) -> Target:
    """Choose where pip finds dependencies. What suits the oldest libc suits all, and a host with venv needs no root."""

    def rank(target: Target) -> tuple[Version, bool]:
        facts = survey.facts.get(target.host)
        lacks_venv = facts is not None and "python-venv" in facts["missing_packages"]
        return Version((facts and facts["libc"]) or "0"), lacks_venv

    return min(targets, key=rank)
