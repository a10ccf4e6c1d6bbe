"""A controller and a resolver in one process, with real pip and a folder as its index."""

import itertools
import os
import shutil
import sys
import uuid
import zipfile
from dataclasses import replace

from ansible_collections.tffleet.tensorflow.plugins.module_utils.records.manifest import files_of, upgrade_manifest
from ansible_collections.tffleet.tensorflow.plugins.module_utils.storage import digest_of
from ansible_collections.tffleet.tensorflow.plugins.module_utils.wheels import result
from ansible_collections.tffleet.tensorflow.plugins.modules import adopt
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.planning.planner import make_plan
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.planning.survey import Purpose, read_survey
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.wheelhouse.adopter import Adopter
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.wheelhouse.resolver import Resolver
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.wheelhouse.store import Wheelhouse
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.wheelhouse.updater import Updater
from tests.support.example_fleet import installed
from tests.support.facts import host_facts
from tests.support.plans import errors, host_settings


def write_wheel(folder, name, version, *requires, tag="py3-none-any"):
    folder.mkdir(exist_ok=True)
    path, info = folder / f"{name}-{version}-{tag}.whl", f"{name}-{version}.dist-info"
    lines = [
        "Metadata-Version: 2.1",
        f"Name: {name}",
        f"Version: {version}",
        *(f"Requires-Dist: {r}" for r in requires),
    ]
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr(f"{info}/METADATA", "\n".join(lines) + "\n")
        archive.writestr(f"{info}/WHEEL", f"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: {tag}\n")
        archive.writestr(f"{info}/RECORD", "")
    return path


class Site:
    def __init__(self, folder):
        self.folder, self.index, self.asked, self.facts = folder, folder / "index", 0, {}
        self.wheelhouse = Wheelhouse(str(folder / "wheelhouse"))
        self.live, self.holds, self.updated, self._clock = {}, {}, {}, itertools.count(1)

    def plan(self, hosts, **known):
        settings = {host: host_settings(wheelhouse=str(self.wheelhouse.root), **own) for host, own in hosts.items()}
        facts = {host: host_facts(hostname=host, **self.facts) for host in hosts}
        for host in facts.keys() & self.live.keys():
            facts[host]["installs"] = {"default": installed(self.live[host])}
        return make_plan(
            replace(read_survey(list(hosts), settings, None, facts, {}), holds=self.holds, **known), Purpose.BUILD
        )

    def roll(self, updating=(), limited=False, check_mode=False, **hosts):
        """Each host's manifest."""
        known = {"updating": updating, "limited": limited, "adopted": {}}
        plan = self.plan(hosts, **known)
        targets = {target.host: target for target in plan.targets}
        for adoption in plan.adoptions:
            if not adoption.cached:
                adopter = Adopter(targets[adoption.resolver], adoption.request, self._resolver(), {})
                known["adopted"][digest_of(adoption.request)] = adopter.adopt(self.folder / "locks")
        self.updated = {
            update.id: Updater(targets[update.resolver], update, self._resolver()).update(
                self.folder / "locks", check_mode
            )
            for update in self.plan(hosts, **known).updates
        }
        again = self.plan(hosts, **known, updated=self.updated)
        assert errors(again) == set(), again.problems
        assert all(adoption.cached for adoption in again.adoptions)
        return {target.host: self.wheelhouse.manifest(target.id) for target in again.targets}

    def build(self, settings, *wheels):
        """Store the first wheel as the result of these settings' build, with the others as its dependencies."""
        (build,) = self.plan({"a": settings}).builds
        first, *others = (result.describe(str(path)) for path in wheels)
        built = {"builder": "a", "constraints": list(settings.get("constraints", ()))}
        manifest = result.manifest_of(build.id, result.read_metadata(wheels[0]), first, build.recipe, others, [], built)
        with self.wheelhouse.receiving(manifest) as incoming:
            for path, wheel in zip(files_of(manifest), wheels, strict=True):
                shutil.copyfile(wheel, incoming / path)
        return upgrade_manifest(manifest)

    def _resolver(self):
        folder = self.folder / uuid.uuid4().hex
        given = {"home": str(self.folder), "folder": str(folder), "python": {}, "wheel": None, "held": None}

        def ask(question):
            self.asked += "requirements" in question
            return adopt.work({**given, **question, "constraints": list(question.get("constraints", ()))}, False)

        def send(files):
            for name, path in files.items():
                shutil.copyfile(path, self.folder / name)
            return str(self.folder)

        stamp = {"by": "admin@controller", "at": f"2026-03-02T09:30:{next(self._clock):02}Z"}
        return Resolver(ask, lambda path, destination: shutil.copyfile(folder / path, destination), send, "2.36", stamp)


def make_site(tmp_path, monkeypatch):
    site = Site(tmp_path)
    for version in ("1.0", "2.0"):
        write_wheel(site.index, "six", version)
    environment = {**os.environ, "PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(site.index)}
    monkeypatch.setattr(adopt, "private_environment", lambda: environment)
    monkeypatch.setattr(adopt, "ensure_python", lambda *_: sys.executable)
    monkeypatch.setattr(adopt, "provide_environment", lambda *_: {"path": sys.executable})
    monkeypatch.setattr(result, "_INSTALLERS", ())
    monkeypatch.setattr(result, "_OPTIONAL_INSTALLERS", ("--help",))
    return site


def versions(manifest):
    return sorted(" ".join(file["name"].split("-")[:2]) for file in manifest["dependencies"])
