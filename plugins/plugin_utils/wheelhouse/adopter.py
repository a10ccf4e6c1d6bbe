"""Gives a wheel that is already made its dependencies, as one request bounds them, and stores the result."""

import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from ...module_utils.environment.stock import import_name
from ...module_utils.errors import FleetError
from ...module_utils.records.manifest import BYTECODE_FILE, Adopted, Manifest, WheelFile, files_of
from ...module_utils.redaction import public
from ...module_utils.storage import has_sha256, link_or_copy, locked
from ...module_utils.wheels.result import Metadata, describe, extras_of, manifest_of, read_metadata
from ..recipe.target import Target
from ..release.requirements import constraints_for, constraints_of, package_of
from .requests import Request, id_for, is_wheel_file, keeps_to, serves
from .resolver import Package, Packages, Resolver, by_name, least_change, markers_of
from .store import Wheelhouse


class Adopter:
    def __init__(self, target: Target, request: Request, resolver: Resolver, shared: Mapping[str, Manifest]) -> None:
        self._target, self._request, self._resolver, self._shared = target, request, resolver, shared
        self._wheelhouse = Wheelhouse(target.settings.wheelhouse)
        self._base = self._wheelhouse.manifest(target.build) if target.build else None
        self._own: dict[str, Path] = {}  # the files that the controller has, by SHA-256
        self._machine = markers_of(target.python["version"], request["architecture"])

    def adopt(self, locks: Path) -> str:
        """Return the wheel's id. What serves the request already stays as it is, since other hosts may run it."""
        settings = self._target.settings
        if self._base and not settings.extras and keeps_to(self._base, settings.constraints):
            return self._base["id"]
        wheel, metadata = self._wheel()
        with locked(str(locks / wheel["sha256"])):
            known = self._known()
            key = id_for(self._target.build or wheel["sha256"], self._request, self._resolver.libc, known)
            earlier = known.get(key)
            requests = [self._request]
            if earlier and serves(earlier, self._request, self._resolver.libc):
                requests += [old for old in earlier["recipe"]["requests"] if old != self._request]
            recipe = {"requests": requests} | ({"build": self._target.build} if self._target.build else {})
            if self._target.settings.refresh or (earlier and earlier["wheel"]["sha256"] != wheel["sha256"]):
                earlier = None
            if earlier and self._wheelhouse.manifest(key) == earlier:
                self._wheelhouse.copy_from(self._wheelhouse, {**earlier, "recipe": recipe})
                return key
            manifest = manifest_of(key, metadata, wheel, recipe, *self._dependencies(metadata, earlier), None)
            if self._target.settings.extras:
                manifest["extra_packages"] = public(self._target.settings.extras)
            if not self._base:
                manifest["adopted"] = self._first_adoption(wheel, known)
            if bytecode := self._bytecode(manifest, locks):
                manifest["bytecode"] = bytecode
            self._store(manifest)
        return key

    def _first_adoption(self, wheel: WheelFile, known: Mapping[str, Manifest]) -> Adopted:
        """Return when the wheel was first adopted. Getting other dependencies does not adopt it anew."""
        earlier = (item["adopted"] for item in known.values() if item["wheel"] == wheel and "adopted" in item)
        now: Adopted = {"origin": self._request["wheel"], **self._resolver.stamp}
        return min(earlier, key=lambda record: record["at"], default=now)

    def _known(self) -> dict[str, Manifest]:
        return {**self._shared, **{manifest["id"]: manifest for manifest in self._wheelhouse.described()}}

    def _wheel(self) -> tuple[WheelFile, Metadata]:
        source = self._target.settings.wheel or ""
        if self._base:
            folder = self._wheelhouse.folder(self._base["id"])
            self._own = {file["sha256"]: folder / path for path, file in files_of(self._base).items()}
            return self._base["wheel"], read_metadata(str(folder / self._base["wheel"]["name"]))
        if is_wheel_file(source):
            wheel = describe(source)
            self._own[wheel["sha256"]] = Path(source)
            return wheel, read_metadata(source)
        if "://" not in source and (pinned := self._known().get(self._target.id or "")):
            source = f"{pinned['package']}=={pinned['version']}"
        downloaded = self._resolver.ask({"wheel": source})
        return downloaded["wheel"], Metadata(**downloaded["metadata"])

    def _dependencies(self, wheel: Metadata, earlier: Manifest | None) -> tuple[list[WheelFile], list[WheelFile]]:
        """Resolve the dependencies and the installers. A damaged result gets the versions that it had."""
        settings = self._target.settings
        constraints = [
            *constraints_for(wheel.package, wheel.version, self._target.python["version"]),
            *settings.constraints,  # the request has these too, but without their logins
            *self._request["constraints"][len(settings.constraints) :],
            *("==".join(file["name"].split("-")[:2]) for file in (earlier["dependencies"] if earlier else ())),
        ]
        if not (settings.extras or self._base or self._request.get("extras")):
            found = self._resolver.ask({"requirements": wheel.requirements, "constraints": constraints})
            return found["dependencies"], found["installers"]
        theirs = self._packages(self._base["dependencies"] if self._base else [])
        freed = self._freed(theirs)
        kept = {name: item for name, item in theirs.items() if name not in freed}
        compiled = {name: item for name, item in kept.items() if "-linux_" in item.file["name"]}  # no index has these
        try:
            packages, installers = self._beside(wheel, kept, constraints)
        except FleetError as error:
            if error.cause != "python-dependency" or compiled == kept:
                raise
            packages, installers = self._beside(wheel, compiled, constraints)
            roots = [*wheel.requirements, *settings.extras]
            moving = {*freed, *(package_of(text) for text in settings.extras if Requirement(text).url)}
            packages = least_change(theirs, packages, moving, roots, constraints, self._machine) or packages
        return [item.file for item in packages.values()], installers

    def _freed(self, theirs: Packages) -> set[str]:
        """Name the build's dependencies that a constraint now rules out, or no longer holds back."""
        own = self._target.settings.constraints
        lifted = set(constraints_of(self._base) if self._base else ()) - set(public(own))
        return set(map(package_of, lifted)) | {
            name
            for bound in map(Requirement, own)
            if (name := package_of(bound.name)) in theirs
            and (bound.url or not bound.specifier.contains(theirs[name].metadata.version, prereleases=True))
        }

    def _beside(self, wheel: Metadata, kept: Packages, constraints: list[str]) -> tuple[Packages, list[WheelFile]]:
        """Return `kept` with whatever else the wheel and the extra packages need, and the installers."""
        held, extras = [item.metadata for item in kept.values()], self._target.settings.extras
        requirements = [self._with_its_extras(wheel), *kept, *extras]
        try:
            found, installers = self._resolved(wheel, held, requirements, constraints)
        except FleetError as error:
            setting = "tf_extra_packages" if extras else "tf_constraints" if self._base else "tf_wheel"
            raise FleetError(error.cause, f"{setting}: {error.message}", error.remedy) from error
        return kept | found, installers

    def _resolved(
        self, wheel: Metadata, held: list[Metadata], requirements: list[str], constraints: list[str], **more: bool
    ) -> tuple[Packages, list[WheelFile]]:
        """Ask pip, which is to count on the wheel and on `held` without fetching them."""
        # A package that asks for `tensorflow` must not bring the stock one over tensorflow-cpu.
        own = [wheel._replace(package=name) for name in sorted({wheel.package, import_name(wheel.package)})]
        question = {"requirements": requirements, "constraints": constraints, **more}
        found = self._resolver.ask(question | {"held": [item._asdict() for item in (*own, *held)]})
        pairs = zip(found["dependencies"], found["packages"], strict=True)
        return by_name(Package(file, Metadata(**metadata)) for file, metadata in pairs), found["installers"]

    def _packages(self, files: Sequence[WheelFile]) -> Packages:
        return by_name(Package(file, read_metadata(str(self._own[file["sha256"]]))) for file in files)

    def _with_its_extras(self, wheel: Metadata) -> str:
        """Return the wheel's requirement with the extras asked for. pip only warns of an unknown one."""
        asked, offered = self._request.get("extras", []), extras_of(wheel)
        spelled = {str(canonicalize_name(extra)): extra for extra in offered}
        if unknown := [extra for extra in asked if extra not in spelled]:
            message = f"tf_wheel asks for the extra {unknown[0]}, which {wheel.package} {wheel.version} lacks."
            raise FleetError(
                "bad-setting", message, f"Take it out. The wheel's extras: {', '.join(offered) or 'none'}."
            )
        return wheel.package + (f"[{','.join(spelled[extra] for extra in asked)}]" if asked else "")

    def _bytecode(self, manifest: Manifest, scratch: Path) -> WheelFile | None:
        """Have the resolver compile the bytecode. It is sent the sources of wheels that only the controller has."""
        wheels = [self._own[file["sha256"]] for file in files_of(manifest).values() if file["sha256"] in self._own]
        with tempfile.TemporaryDirectory(dir=scratch) as folder:
            files = {"sources": Path(folder, "sources.zip")}
            try:
                _pack_sources(wheels, files["sources"])
            except (zipfile.BadZipFile, zlib.error):  # the hashes or the install will say which wheel is damaged
                return None
            if earlier := self._latest_bytecode(manifest):
                files["earlier"] = earlier
            there = self._resolver.send(files)
        question = {"earlier": None} | {name: f"{there}/{name}" for name in files}
        found: WheelFile | None = self._resolver.ask(question)["bytecode"]
        return found

    def _latest_bytecode(self, manifest: Manifest) -> Path | None:
        """Find the newest bytecode of the same package and Python, as most files will be the same."""

        def kind(result: Manifest) -> tuple[str, str]:
            return result["package"], result["wheel"]["name"].split("-")[-3]

        similar = (
            other for other in self._wheelhouse.described() if "bytecode" in other and kind(other) == kind(manifest)
        )
        paths = (self._wheelhouse.folder(other["id"]) / BYTECODE_FILE for other in similar)
        return max(paths, key=lambda path: path.stat().st_mtime, default=None)

    def _store(self, manifest: Manifest) -> None:
        copy = link_or_copy if self._base else shutil.copyfile  # a user's file may change later
        stored = {
            file["sha256"]: str(self._wheelhouse.folder(other["id"]) / path)
            for other in self._wheelhouse.manifests()
            for path, file in files_of(other).items()
        }
        try:
            with self._wheelhouse.receiving(manifest) as incoming:
                for path, file in files_of(manifest).items():
                    if file["sha256"] in self._own:
                        copy(str(self._own[file["sha256"]]), str(incoming / path))
                    elif has_sha256(stored.get(file["sha256"], ""), file["sha256"]):
                        shutil.copyfile(stored[file["sha256"]], incoming / path)
                    else:
                        self._resolver.fetch(path, incoming / path)
        except FleetError:
            if self._base:
                self._wheelhouse.discard_if_damaged(self._base)
            raise


def _pack_sources(wheels: Sequence[Path], destination: Path) -> None:
    with zipfile.ZipFile(destination, "w") as sources:
        for wheel in wheels:
            with zipfile.ZipFile(wheel) as files:
                for name in (name for name in files.namelist() if name.endswith(".py")):
                    sources.writestr(f"{wheel.name}/{name}", files.read(name))
