"""Writes a wheel's or a host's software bill of materials in CycloneDX 1.6. A host's leaves out users' venvs."""

import contextlib
import email.parser
import json
import os
import re
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from cyclonedx.contrib.license.factories import LicenseFactory
from cyclonedx.model import ExternalReference, ExternalReferenceType, HashAlgorithm, HashType, Property, XsUri
from cyclonedx.model.bom import Bom
from cyclonedx.model.component import Commit, Component, ComponentType, Patch, PatchClassification, Pedigree
from cyclonedx.model.issue import IssueClassification, IssueType
from cyclonedx.model.license import License
from cyclonedx.output.json import JsonV1Dot6
from packageurl import PackageURL
from packaging.utils import canonicalize_name

from ...module_utils.environment.generations import is_short_for
from ...module_utils.errors import FleetError
from ...module_utils.records.install import Installed
from ...module_utils.records.manifest import (
    DEPENDENCIES_FOLDER,
    Library,
    Manifest,
    Provenance,
    WheelFile,
    build_of,
    name_for,
    update_of,
)
from ...module_utils.wheels.package import copied_libraries
from ..planning.survey import Survey, wheelhouses_of
from ..rollout.pending import chosen
from ..rollout.wanted import is_install_of
from ..wheelhouse.store import Wheelhouse
from .packages import environments_of, own_packages

_GITHUB = re.compile(
    r"https://github\.com/([^/]+)/([^/]+)/(?:archive/(?:refs/tags/)?(.+?)\.(?:zip|tar\.\w+)$|releases/download/([^/]+)/)"
)
_RELEASE = re.compile(r"[-_]v?(\d+(?:\.\d+)+\w*?)\.(?:zip|tgz|tar\.\w+)$")
_LONGEST_LICENCE = 80  # a longer field is the licence's whole text


def sbom_of(subject: str | None, environments: Sequence[str], survey: Survey) -> dict[str, Any]:
    """Describe `subject`, which is a host or the start of a wheel's id. Without one, describe the only host."""
    if not subject and len(survey.hosts) != 1:
        raise FleetError("bad-setting", "An SBOM is of one host or one wheel.", "Name a host, or a wheel's id.")
    subject = subject or survey.hosts[0]
    sbom = _Sbom(survey)
    if subject in survey.hosts:
        sbom.add_host(subject, environments)
    else:
        sbom.add_wheel(_find_wheel(subject, survey.described))
    document: dict[str, Any] = json.loads(JsonV1Dot6(sbom.bom).output_as_string())
    return document


def _find_wheel(short_id: str, manifests: Mapping[str, Manifest]) -> Manifest:
    found = [manifest for manifest in manifests.values() if is_short_for(short_id, name_for(manifest))]
    if len(found) != 1:
        what = f"fits {len(found)} wheels" if found else "is neither a host nor a wheel in the wheelhouse"
        raise FleetError("bad-setting", f"{short_id!r} {what}.", "Name a host, or take an id from `tffleet history`.")
    return found[0]


class _Sbom:
    def __init__(self, survey: Survey) -> None:
        self._survey, self.bom = survey, Bom()
        self._wheelhouses = [Wheelhouse(name) for name in wheelhouses_of(survey.settings.values())]
        self._components: dict[str | None, Component] = {}
        self.bom.metadata.tools.components.add(Component(name="tffleet", type=ComponentType.APPLICATION))

    def add_wheel(self, manifest: Manifest) -> None:
        name = f"build {manifest['id']}"
        root = Component(name=name, bom_ref=name, type=ComponentType.APPLICATION, properties=_history(manifest))
        self.bom.metadata.component = root
        self._link(root, self._wheels_of(manifest))

    def add_host(self, host: str, names: Sequence[str]) -> None:
        if absence := self._survey.absences.get(host):
            raise FleetError(absence.cause, f"{host}: {absence.message}", absence.remedy)
        environments = environments_of(self._survey.facts[host]) if host in self._survey.facts else {}
        if not (names := chosen(environments, names)):
            message = f"{host} has no such environment, or nothing is installed there."
            raise FleetError("bad-setting", message, "`tffleet status` lists what it has.")
        root = self.bom.metadata.component = Component(name=host, bom_ref=f"host {host}", type=ComponentType.DEVICE)
        self._link(root, [self._environment(name, environments[name]) for name in names])

    def _environment(self, name: str, installed: Installed) -> Component:
        live, users = installed["live"], installed["users"]
        manifest = self._survey.described.get(installed["id"] or "")
        properties = _properties({"path": installed["path"], "python": installed["python"], "build": installed["id"]})
        versions = own_packages(installed)
        parts = []
        if live and manifest and is_install_of(live, manifest):
            parts, properties = self._wheels_of(manifest), [*properties, *_history(manifest)]
        elif live and live["id"]:
            versions += users["installs"].get(os.path.basename(live["folder"]), {}).items() if users else ()
            properties += _properties({"unknown": "hashes and origins, as the wheelhouse no longer has this wheel"})
        parts += [self._once(_python_package(*package)) for package in versions]
        kind = ComponentType.APPLICATION
        environment = self._once(Component(name=name, bom_ref=f"environment {name}", type=kind, properties=properties))
        self._link(environment, parts)
        return environment

    def _wheels_of(self, manifest: Manifest) -> list[Component]:
        base = self._survey.described.get(build_of(manifest) or "", manifest)
        base = base if base["wheel"] == manifest["wheel"] else manifest  # or tf_refresh has compiled it anew since
        wheel, built = self._wheel(manifest, manifest["wheel"], ""), base["built"]
        libraries = built["libraries"] if built else None
        wheel.properties.update(_made(built) if built else _adopted(manifest))
        if built:
            wheel.pedigree = _pedigree(built)
        if libraries is None:
            wheel.properties.update(_properties({"unknown": "the C and C++ libraries in it"}))
        dependencies = [self._wheel(manifest, file, DEPENDENCIES_FOLDER) for file in manifest["dependencies"]]
        parts = [self._once(part) for part in (wheel, *dependencies)]
        copies = next(filter(None, map(_copies_in, self._paths(manifest, manifest["wheel"], ""))), [])
        self._link(parts[0], [self._once(_library(library)) for library in (*(libraries or ()), *copies)])
        return parts

    def _wheel(self, manifest: Manifest, file: WheelFile, folder: str) -> Component:
        name, version, *_ = file["name"].split("-")
        component = _python_package(name, version, file["sha256"])
        component.licenses.update(next(filter(None, map(_licences_in, self._paths(manifest, file, folder))), []))
        unknown = None if component.licenses else "its licence"
        component.properties.update(_properties({"file": file["name"], "unknown": unknown}))
        return component

    def _paths(self, manifest: Manifest, file: WheelFile, folder: str) -> list[Path]:
        return [item.folder(manifest["id"]) / folder / file["name"] for item in self._wheelhouses]

    def _once(self, component: Component) -> Component:
        """Add a component unless another environment has brought it, and return the one that the SBOM holds."""
        known = self._components.setdefault(component.bom_ref.value, component)
        self.bom.components.add(known)
        return known

    def _link(self, whole: Component, parts: Sequence[Component]) -> None:
        self.bom.register_dependency(whole, parts)


def _python_package(name: str, version: str, sha256: str | None = None) -> Component:
    purl = PackageURL("pypi", None, canonicalize_name(name), version)
    reference = f"{purl} {sha256 or ''}".strip()
    return Component(name=purl.name, version=version, purl=purl, bom_ref=reference, hashes=_hashes(sha256))


def _licences_in(wheel: Path) -> list[License]:
    """Read a wheel's licences. It states them in one of three fields, of which the newest is the most exact."""
    with contextlib.suppress(OSError, zipfile.BadZipFile, StopIteration), zipfile.ZipFile(wheel) as archive:
        name = next(name for name in archive.namelist() if re.fullmatch(r"[^/]+\.dist-info/METADATA", name))
        fields = email.parser.Parser().parsestr(archive.read(name).decode("utf-8", "replace"), headersonly=True)
        stated = str(fields["License-Expression"] or fields["License"] or "").strip().removeprefix("UNKNOWN")
        classes = [text.rpartition(" :: ")[2] for text in fields.get_all("Classifier", []) if "License ::" in text]
        factory = LicenseFactory()
        if stated and (fields["License-Expression"] or (len(stated) <= _LONGEST_LICENCE and "\n" not in stated)):
            return [factory.make_from_string(stated)]
        return [factory.make_with_name(text) for text in classes or stated.splitlines()[:1]]
    return []


def _copies_in(wheel: Path) -> list[Library]:
    """List the builder's shared libraries in a wheel. Bazel does not know those that tf_system_libs load in turn."""
    with contextlib.suppress(OSError, zipfile.BadZipFile), zipfile.ZipFile(wheel) as archive:
        return [
            Library(name=name, supplier="system", package=None, version=None, url=None, sha256=None, patches=[])
            for name in copied_libraries(archive.namelist())
        ]
    return []


def _library(library: Library) -> Component:
    url, version, purl = library["url"], library["version"], None
    if library["package"]:
        purl = PackageURL("deb", "debian", library["package"], version)
    elif url and (found := _GITHUB.match(url)):
        version = found[3] or found[4]
        purl = PackageURL("github", found[1], found[2], version)
    elif url:
        version = found[1] if (found := _RELEASE.search(url)) else None
        purl = PackageURL("generic", None, library["name"], version, {"download_url": url})
    return Component(
        name=library["name"],
        version=version,
        purl=purl,
        bom_ref=f"library {library['name']} {library['sha256'] or version or library['supplier']}",
        hashes=_hashes(library["sha256"]),
        external_references=[ExternalReference(type=ExternalReferenceType.DISTRIBUTION, url=XsUri(url))] if url else [],
        properties=_properties({"supplier": library["supplier"], "patches": " ".join(library["patches"])}),
    )


def _pedigree(built: Provenance) -> Pedigree:
    source = built["source"]
    return Pedigree(
        commits=[Commit(uid=source["revision"], message=source["ref"])] if source["kind"] == "git" else [],
        patches=list(_patches(built)),
    )


def _patches(built: Provenance) -> Iterator[Patch]:
    for identity in built["source"]["patches"]:
        is_commit = len(identity) != 64
        issue = IssueType(type=IssueClassification.DEFECT, id=identity, name="commit" if is_commit else "patch file")
        kind = PatchClassification.CHERRY_PICK if is_commit else PatchClassification.UNOFFICIAL
        yield Patch(type=kind, resolves=[issue])
    for fix in built["fixes"] or ():
        issue = IssueType(type=IssueClassification.DEFECT, name=fix["name"], description=fix["source"])
        yield Patch(type=PatchClassification.UNOFFICIAL, resolves=[issue])


def _made(built: Provenance) -> list[Property]:
    return _properties(
        {f"source:{key}": str(value) for key, value in built["source"].items() if key != "patches"}
        | {f"tool:{name}": version for name, version in built["tools"].items()}
        | {"built:on": built["builder"], "built:at": built["finished"], "built:command": " ".join(built["command"])}
        | {"unknown": "the names of its known fixes" if built["fixes"] is None else None}
    )


def _adopted(manifest: Manifest) -> list[Property]:
    if record := manifest.get("adopted"):
        return _properties({"adopted:from": record["origin"], "adopted:at": record["at"], "adopted:by": record["by"]})
    if build_of(manifest):
        return _properties({"unknown": "how it was built, as the wheelhouse no longer has that wheel"})
    origin = next((request["wheel"] for request in manifest["recipe"].get("requests", ())), None)
    return _properties({"adopted:from": origin, "unknown": "when and by whom it was adopted"})


def _history(manifest: Manifest) -> list[Property]:
    record = update_of(manifest)
    if not record:
        return []
    packages = " ".join(f"{name}=={version}" for name, version in record["packages"].items())
    return _properties({"updated:packages": packages, "updated:at": record["at"], "updated:by": record["by"]})


def _hashes(sha256: str | None) -> list[HashType]:
    return [HashType(alg=HashAlgorithm.SHA_256, content=sha256)] if sha256 else []


def _properties(values: Mapping[str, str | None]) -> list[Property]:
    return [Property(name=f"tffleet:{name}", value=value) for name, value in values.items() if value]
