"""Gives a result in the wheelhouse newer dependencies, and stores that under an id of its own."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from packaging.requirements import Requirement
from packaging.version import Version

from ...module_utils.errors import FleetError
from ...module_utils.records.manifest import Manifest, UpdateRecord, build_of, content_of, name_for, update_of
from ...module_utils.storage import digest_of, locked
from ..recipe.target import Target
from ..release.requirements import constraints_of, package_of
from .adopter import Adopter
from .requests import Request
from .resolver import Package, Packages, Resolver, by_name, least_change


@dataclass(frozen=True)
class Update:
    """The plan asks for this update of one wheel."""

    id: str
    packages: list[str]
    constraints: list[str]
    avoided: list[str]  # more of those, which rule out the versions that were rolled back
    hosts: list[str]  # those of this run that want the result
    for_all: bool  # the update is also for every other host that wants it
    resolver: str  # the host whose pip is asked
    environment: str  # of that host
    request: Request  # its architecture and the wheel's own extras


@dataclass(frozen=True)
class Updated:
    hosts: list[str]
    before: str
    after: str
    changes: list[dict[str, str | None]] = field(default_factory=list)  # each has package, before and after
    unchanged: dict[str, str] = field(default_factory=dict)  # the named packages that were the newest that fit


class Updater(Adopter):
    def __init__(self, target: Target, update: Update, resolver: Resolver) -> None:
        super().__init__(replace(target, build=update.id), update.request, resolver, {})
        self._update = update

    def update(self, locks: Path, check_mode: bool) -> Updated:
        if not (start := self._base):
            message = f"The wheelhouse on the controller lacks wheel {self._update.id[:16]}."
            raise FleetError("wheel-damaged", message, "Run `tffleet rollout`, and then the update again.")
        self._wheel()
        old = self._packages(start["dependencies"])
        new = self._newest(start, old)
        before, after = ({name: item.metadata.version for name, item in side.items()} for side in (old, new))
        changes: list[dict[str, str | None]] = [
            {"package": name, "before": before.get(name), "after": after.get(name)}
            for name in sorted({*before, *after})
            if before.get(name) != after.get(name)
        ]
        unchanged = {name: before[name] for name in self._update.packages if before[name] == after.get(name)}
        if not changes:
            return Updated(self._update.hosts, start["id"], start["id"], [], unchanged)
        manifest = self._successor(start, new)
        if not check_mode:
            with locked(str(locks / start["wheel"]["sha256"])):
                self._keep(manifest, locks)
        return Updated(self._update.hosts, start["id"], manifest["id"], changes, unchanged)

    def _newest(self, start: Manifest, old: Packages) -> Packages:
        """Resolve the newer versions. The named packages alone are tried first, which is often enough."""
        (_, wheel), extras = self._wheel(), start.get("extra_packages", [])
        from_urls = {package_of(text) for text in (*extras, *self._update.constraints) if Requirement(text).url}
        fixed = from_urls | {package_of(name) for name in self._target.settings.companions}
        names = [name for name in self._update.packages if name not in fixed]
        extras, bounds = (
            [text for text in texts if not Requirement(text).url] for texts in (extras, self._update.constraints)
        )
        bounds += self._update.avoided
        bounds += [f"{name}>={Version(old[name].metadata.version).public}" for name in names]
        compiled = {name for name, item in old.items() if "-linux_" in item.file["name"]}  # no index has these
        held = [old[name].metadata for name in sorted(old.keys() & (fixed | compiled) - set(names))]
        own, roots = by_name([Package(start["wheel"], wheel)]), [self._with_its_extras(wheel), *extras]
        for requirements in (names, [*names, *roots]) if names else ():
            new = self._resolved(wheel, held, requirements, bounds, alone=True)[0]
            moving = [name for name in new.keys() & names if new[name].metadata.version != old[name].metadata.version]
            if found := least_change(old | own, new, moving, roots, bounds, self._machine):
                return {name: package for name, package in found.items() if name not in own}
        if names:
            message = f"No newer {' and '.join(names)} can be had without replacing a package that no index has."
            raise FleetError("python-dependency", message, "Resolve all dependencies anew with `-e tf_refresh=true`.")
        return old

    def _successor(self, start: Manifest, packages: Packages) -> Manifest:
        earlier = update_of(start)
        names = {*self._update.packages, *(earlier["packages"] if earlier else ())}
        record: UpdateRecord = {
            "of": earlier["of"] if earlier else name_for(start),
            "number": earlier["number"] + 1 if earlier else 1,
            "packages": {name: packages[name].metadata.version for name in sorted(names & packages.keys())},
            "avoided": self._update.avoided,
            "hosts": None if self._update.for_all else self._update.hosts,
            **self._resolver.stamp,
        }
        requests = start["recipe"].get("requests")
        recipe = {"requests": requests} if requests else {"constraints": constraints_of(start)}
        build = start["id"] if start["built"] else build_of(start)
        manifest: Manifest = {
            **start,
            "recipe": recipe | {"update": record} | ({"build": build} if build else {}),
            "dependencies": [packages[name].file for name in sorted(packages)],
            "built": None,
        }
        manifest.pop("bytecode", None)
        return {**manifest, "id": digest_of([record["of"], content_of(manifest)], None)}

    def _keep(self, manifest: Manifest, locks: Path) -> None:
        """Store the update, or add these hosts to it if others got the same one before, as in a trial on one host."""
        stored = self._wheelhouse.manifest(manifest["id"])
        if not (stored and (theirs := update_of(stored))):
            if bytecode := self._bytecode(manifest, locks):
                manifest["bytecode"] = bytecode
            self._store(manifest)
            return
        ours = manifest["recipe"]["update"]
        hosts = ours["hosts"] and theirs["hosts"] and sorted({*ours["hosts"], *theirs["hosts"]})
        record = ours | {"hosts": hosts, "number": max(ours["number"], theirs["number"])}
        self._wheelhouse.copy_from(self._wheelhouse, {**stored, "recipe": stored["recipe"] | {"update": record}})
