"""Works out which holds bind each environment, and what it gets in place of the wheel that they keep off.

A hold lies in the state of each environment that was rolled back, and lasts while one of them has it. It also binds
those that do not run the wheel yet. The wheelhouse has a copy, for runs in which the holders take no part or have been
reinstalled.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from packaging.utils import canonicalize_name
from packaging.version import Version

from ...module_utils.environment.generations import STOCK, content_in, generations_of, has_rolled_back, id_in, name_of
from ...module_utils.errors import FleetError
from ...module_utils.records.install import Installed
from ...module_utils.records.manifest import Manifest, build_of
from ...module_utils.redaction import public
from ..cpu.features import Cpu
from ..recipe.model import unmended_in
from ..recipe.target import BindingHolds, Hold, Identity, Target, as_built
from ..release.known import release_for
from ..release.requirements import package_of
from ..settings.model import Settings
from ..wheelhouse.failures import install_key
from .adoption import adopted_id, request_of
from .survey import Survey

_REMEDY = "Change the inventory so that it asks for another wheel, or end the hold with `tffleet release`."


@dataclass(frozen=True)
class Holds:
    """These are the fleet's holds and releases by environment, as `install_key` names it."""

    placed: Mapping[str, tuple[Hold, ...]]
    released: Mapping[str, frozenset[str]]  # the names of the wheels that it may have, though others hold them

    @cached_property
    def latest(self) -> list[Hold]:
        """List one hold for each pair of a wheel that was left and one that was returned to, the latest first."""
        holds = sorted((hold for own in self.placed.values() for hold in own), key=lambda hold: hold.at)
        return list({(hold.left.name, hold.instead.name): hold for hold in holds}.values())[::-1]

    def of_others(self, key: str, live: Identity | None) -> list[Hold]:
        """Return the holds of other environments that bind this one. If it runs the wheel already, it keeps it."""
        settled = {*self.released.get(key, ()), *(hold.left.name for hold in self.placed.get(key, ()))}
        return [hold for hold in self.latest if hold.left.name not in settled and not (live and hold.covers(live))]

    def to_json(self) -> dict[str, Any]:
        names = {hold.left.name for hold in self.latest}
        entries = {
            key: {
                "holds": [hold.to_json() for hold in self.placed.get(key, ())],
                "released": sorted(names.intersection(self.released.get(key, ()))),
            }
            for key in sorted({*self.placed, *self.released})
        }
        return {key: entry for key, entry in entries.items() if any(entry.values())}

    @classmethod
    def from_json(cls, entries: Mapping[str, Any]) -> "Holds":
        placed = {key: tuple(map(Hold.from_json, entry["holds"])) for key, entry in entries.items()}
        return cls(placed, {key: frozenset(entry["released"]) for key, entry in entries.items()})


def known_holds(survey: Survey) -> Holds:
    """Return the wheelhouses' holds, brought up to date with what the hosts say."""
    stored = Holds.from_json(survey.holds)
    placed = dict(stored.placed)
    for host, facts in survey.facts.items():
        for name, installed in facts["installs"].items():
            key, last = install_key(host, name), installed["last"] if installed["live"] else None
            # One that was reinstalled or has lost its state knows nothing of its holds, and nor do older facts.
            if installed["hold"] or (last and any(last["at"] > hold.at for hold in placed.get(key, ()))):
                placed[key] = _holds_in(installed, survey.described, placed.get(key, ()))
    return replace(stored, placed=placed)


def _holds_in(installed: Installed, manifests: Mapping[str, Manifest], stored: Iterable[Hold]) -> tuple[Hold, ...]:
    """Return an environment's own holds. `stored` describe wheels that the host and the wheelhouse may have lost."""
    event, live = installed["hold"], installed["live"]
    if not (event and live):
        return ()
    at_hand = {name_of(build): build for build in generations_of(installed)}
    known = {item.name: item for hold in stored for item in (hold.left, hold.instead)}

    def identity(name: str) -> Identity:
        found = Identity.on_host(name, at_hand.get(name), manifests)
        return found if found.wheel and found.id in manifests else known.get(name, found)

    # Packages may have been added since the rollback.
    names = installed["rejected"][::-1]
    goals = (name for name in (*at_hand, *known) if id_in(name) == event["id"] and name not in names)
    instead = identity(name_of(live) if has_rolled_back(installed) else next(goals, name_of(live)))
    return tuple(Hold(identity(name), instead, event["by"], event["at"]) for name in names)


def holds_binding(target: Target, holds: Holds, survey: Survey) -> BindingHolds | None:
    """Return the holds that bind a target, or None if none keeps off what it asks for."""
    if not holds.latest:
        return None
    live, wanted = _live(target, survey), _wanted_wheel(target, survey)
    key = install_key(target.host, target.name)
    own = holds.placed.get(key, ())
    others = [hold for hold in holds.of_others(key, live) if hold.covers(wanted)]
    others.sort(key=lambda hold: hold.instead.id not in survey.manifests)
    covering = [hold for hold in own if hold.covers(wanted)]
    covering += [replace(hold, instead=live or hold.instead) for hold in others[:1]]
    return BindingHolds(tuple(dict.fromkeys([*covering, *own])), target.id) if covering else None


def in_its_place(target: Target, binding: BindingHolds, cpu: Cpu | None, survey: Survey) -> Target:
    """Return the target of the wheel that the rollback returned to, with the packages that were asked for since.

    Where the wheelhouse lacks that wheel, the target has no id, and the environment stays as it is.
    """
    hold, live = binding.holds[0], _live(target, survey)
    settings = replace(target.settings, wheel=None, pin=None, refresh=False, source_sha256=None, verify_script=None)
    staying = replace(target, settings=settings, id=None, build=None, binding_holds=binding)
    if live and hold.covers(live):  # it was off during the rollback
        live = None
    manifest = _manifest_of(hold.instead, survey) or (_manifest_of(live, survey) if live else None)
    base = manifest and survey.manifests.get(build_of(manifest) or "")
    base = base if base and manifest and base["wheel"] == manifest["wheel"] else manifest
    if not (manifest and base and (live or _suits(base, cpu))):
        if settings.install == "none":
            return target
        _refuse_to_stay(target, binding, live, survey)
        return staying
    kept = Identity.of(manifest)
    plain = as_built(staying, base) if base["built"] else _as_adopted(staying, base, hold, survey)
    plain = replace(plain, id=kept.id)
    extras = _extras(target, kept, binding)
    if set(map(public, extras)) == set(kept.extras):
        return plain
    if not extras:
        return replace(plain, id=base["id"])
    settings = replace(
        plain.settings,
        version=Version(manifest["version"]).public,
        constraints=tuple(_as_typed(kept.constraints, settings.constraints)),
        extra_packages=extras,
        jupyter_kernel=settings.jupyter_kernel and "ipykernel" in map(package_of, extras),
    )
    extended = replace(plain, settings=settings, build=base["id"])
    extended = replace(extended, id=adopted_id(extended, survey))
    return plain if any(other.left.id == extended.id for other in binding.holds) else extended


def _as_adopted(target: Target, manifest: Manifest, hold: Hold, survey: Survey) -> Target:
    """Return the target with the MKL and CUDA of the adopted wheel that it stays on.

    tf_mkl and tf_cuda describe the wheel that is held, and not this one.
    """
    facts = survey.known(target.host)
    installed = facts["installs"].get(target.name) if facts else None
    known = (each for each in (generations_of(installed) if installed else ()) if each["id"] == manifest["id"])
    has_cuda = canonicalize_name(manifest["package"]) in ("tensorflow", "tensorflow-gpu")
    expected = next((generation["expected"] for generation in known), {"mkl": False, "cuda": has_cuda})
    cuda = target.cuda if expected["cuda"] else None
    # PyPI's wheel of another release is for the CUDA that this release was tested with.
    if cuda and "manylinux" in manifest["wheel"]["name"] and manifest["version"] != hold.left.version:
        release = release_for(Settings(version=Version(manifest["version"]).public))
        if (tested := release.tested(gpu=True)).cuda and not release.assumed:
            cuda = cuda | {"version": tested.cuda, "cudnn": tested.cudnn}
    return replace(target, settings=replace(target.settings, mkl=target.settings.mkl and expected["mkl"]), cuda=cuda)


def _manifest_of(build: Identity, survey: Survey) -> Manifest | None:
    manifest = survey.manifests.get(build.id)
    return manifest if manifest and Identity.of(manifest).name == build.name else None


def _refuse_to_stay(target: Target, binding: BindingHolds, live: Identity | None, survey: Survey) -> None:
    """Raise if staying as it is would leave the environment without something that the inventory asks for."""
    hold = binding.holds[0]
    if live is None and _live(target, survey):
        message = f"{hold}. This host missed that rollback, and the wheelhouse has no {hold.instead} for it."
        raise FleetError("no-previous-install", message, "Run `tffleet rollback` again.")
    if live is None and hold.instead.name != STOCK and target.host in survey.facts:
        message = f"{hold}. The wheelhouse has no {hold.instead} that suits this host, so nothing is installed."
        raise FleetError("no-previous-install", message, _REMEDY)
    if added := _added(target, live or hold.instead, binding):
        names = ", ".join(map(package_of, added))
        message = f"tf_extra_packages: {names} cannot be added to {live or hold.instead}, and {hold}."
        raise FleetError("bad-setting", message, _REMEDY)


def _suits(manifest: Manifest, cpu: Cpu | None) -> bool:
    """Return whether a host that has never run this wheel may be given it.

    The plan checks its Python and libc later.
    """
    needed = set(manifest["recipe"].get("cpu_features") or ())
    return not (manifest["built"] and unmended_in(manifest["recipe"])) and (cpu is None or needed <= cpu.features)


def _live(target: Target, survey: Survey) -> Identity | None:
    facts = survey.known(target.host)
    installed = facts["installs"].get(target.name) if facts else None
    return Identity.of_generation(installed["live"], survey.described) if installed and installed["live"] else None


def _wanted_wheel(target: Target, survey: Survey) -> Identity:
    """Describe the wanted wheel as far as it is known, since it may not have been built or adopted yet."""
    settings, manifest = target.settings, survey.described.get(target.id or "")
    if content := content_in(settings.pin or ""):  # The wheelhouse may have other dependencies under this id by now.
        return Identity.on_host(f"{target.id}-{content}", None, survey.described)
    if manifest and manifest["id"] != target.build:
        return Identity.of(manifest)
    request, file = request_of(target, survey), survey.wheel_files.get(settings.wheel or "")
    if isinstance(file, str):
        known = Identity("", file, file)
    elif settings.wheel:  # a requirement most likely resolves to the wheel that it did before
        kin = [m for m in survey.described.values() if any(r["wheel"] == request["wheel"] for r in _requests_of(m))]
        newest = None if settings.refresh else max(kin, key=lambda item: Version(item["version"]), default=None)
        known = Identity.of(newest) if newest else Identity("", "")
    elif built := survey.described.get(target.build or ""):
        known = Identity.of(built)
    else:
        known = Identity("", target.build or target.id or "")
    name = "" if target.id == target.build else target.id or ""
    return replace(
        known, name=name, extras=tuple(map(public, settings.extras)), constraints=tuple(request["constraints"])
    )


def _requests_of(manifest: Manifest) -> list[dict[str, Any]]:
    return list(manifest["recipe"].get("requests", ()))


def _extras(target: Target, kept: Identity, binding: BindingHolds) -> tuple[str, ...]:
    """Return the extra packages of `kept`, with the inventory's changes since the rollback."""
    asked = () if target.settings.pin else target.settings.extras
    added = _added(target, kept, binding)
    dropped = set() if target.settings.pin else set(binding.holds[0].left.extras) - set(map(public, asked))
    replaced = set(map(package_of, added))
    had = (text for text in kept.extras if text not in dropped and package_of(text) not in replaced)
    return (*_as_typed(had, asked), *added)


def _added(target: Target, kept: Identity, binding: BindingHolds) -> list[str]:
    known = {*kept.extras, *(text for hold in binding.holds for text in hold.left.extras)}
    return [] if target.settings.pin else [text for text in target.settings.extras if public(text) not in known]


def _as_typed(stored: Iterable[str], typed: Iterable[str]) -> list[str]:
    """Give a manifest's requirements their logins back, which only the inventory has."""
    by_public = {public(text): text for text in typed}
    return [by_public.get(text, text) for text in stored]
