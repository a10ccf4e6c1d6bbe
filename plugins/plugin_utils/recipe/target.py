"""A target is one environment on one host with the wheel that belongs in it.

A hold keeps a wheel that was rolled back from becoming a target's wheel again.
"""

import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from ...module_utils.environment.generations import STOCK, id_in, name_of
from ...module_utils.records.facts import Facts
from ...module_utils.records.install import Generation, Machine
from ...module_utils.records.manifest import Manifest, build_of, name_for
from ...module_utils.records.needs import CudaNeed, PythonNeed
from ...module_utils.storage import digest_of
from ..cuda.choice import cuda_to_provide
from ..release.known import known_release
from ..release.requirements import constraints_of
from ..settings.model import Settings


@dataclass(frozen=True)
class Identity:
    """This tells a wheel from others, and says what it shares with those that differ only in their packages."""

    name: str  # ID-CONTENT, or only the id while the content is unknown
    origin: str  # the id of the recipe, or an adopted wheel's SHA-256
    wheel: str | None = None  # its SHA-256
    version: str | None = None
    extras: tuple[str, ...] = ()  # tf_extra_packages, as a manifest shows them
    constraints: tuple[str, ...] = ()

    @property
    def id(self) -> str:
        return id_in(self.name)

    def __str__(self) -> str:
        if self.name == STOCK:
            return f"the stock package {self.version}"
        return f"{self.version} ({self.id[:8]})" if self.version else f"wheel {self.id[:8]}"

    @classmethod
    def of(cls, manifest: Manifest) -> "Identity":
        wheel = manifest["wheel"]["sha256"]
        origin = build_of(manifest) or (manifest["id"] if manifest["built"] else wheel)
        packages = (tuple(manifest.get("extra_packages", ())), tuple(constraints_of(manifest)))
        return cls(name_for(manifest), origin, wheel, manifest["version"], *packages)

    @classmethod
    def on_host(cls, name: str, generation: Generation | None, manifests: Mapping[str, Manifest]) -> "Identity":
        """Identify a wheel by its name on a host.

        The host may have removed its files, and the manifest of its id may have other dependencies by now.
        """
        manifest = manifests.get(id_in(name))
        known = cls.of(manifest) if manifest else cls("", id_in(name))
        if known.name == name:
            return known
        wheel, version = (generation.get("wheel"), generation["version"]) if generation else (None, None)
        return cls(name, known.origin, wheel, version, known.extras, known.constraints)

    @classmethod
    def of_generation(cls, generation: Generation, manifests: Mapping[str, Manifest]) -> "Identity":
        return cls.on_host(name_of(generation), generation, manifests)


@dataclass(frozen=True)
class Hold:
    left: Identity
    instead: Identity  # what the rollback returned to
    by: str
    at: str  # ISO 8601, UTC

    def covers(self, build: Identity) -> bool:
        if build.name in (self.left.name, self.instead.name):
            return build.name == self.left.name
        traits = (
            (build.id, self.left.id, self.instead.id),
            (build.origin, self.left.origin, self.instead.origin),
            (build.wheel, self.left.wheel, self.instead.wheel),
        )
        if any(own and own == left != instead for own, left, instead in traits):
            return True
        # The rollback kept the wheel and changed its packages. One more package does not bring those back.
        has_more = set(build.extras) > set(self.left.extras) and build.constraints == self.left.constraints
        return has_more and build.wheel is not None and build.wheel == self.left.wheel

    def __str__(self) -> str:
        return f"{self.left} was rolled back, and is on hold since {self.at[:10]} by {self.by}"

    def to_json(self) -> dict[str, Any]:
        return asdict(self, dict_factory=lambda pairs: {k: list(v) if isinstance(v, tuple) else v for k, v in pairs})

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "Hold":
        left, instead = (
            replace(Identity(**item), extras=tuple(item["extras"]), constraints=tuple(item["constraints"]))
            for item in (stored["left"], stored["instead"])
        )
        return cls(left, instead, stored["by"], stored["at"])

    def shown(self) -> dict[str, Any]:
        """Return the `hold` of the plan's and the summary's JSON."""
        return {
            "action": "rolled back",
            "id": None if self.instead.name == STOCK else self.instead.id,
            "version": self.instead.version,
            "by": self.by,
            "at": self.at,
            "held": self.left.id,
            "held_version": self.left.version,
        }


@dataclass(frozen=True)
class BindingHolds:
    """These are one environment's holds. The first blocks the wheel that the inventory asks for."""

    holds: tuple[Hold, ...]
    wanted: str | None  # the id that the inventory asks for

    @property
    def note(self) -> str:
        return f"{self.holds[0]}; `tffleet release` ends that"


@dataclass(frozen=True)
class Target:
    host: str
    name: str  # the environment's; with several Pythons it ends in the version, as in default-py3.6
    settings: Settings
    id: str | None  # None for a wheel that has yet to be adopted
    python: PythonNeed
    cuda: CudaNeed | None
    build: str | None = None  # with tf_extra_packages, the id of the wheel that they are added to
    root: str | None = None  # if the id is that of an update, the id that it started from
    fault: str | None = None  # why the wheel that is live there now must be replaced
    request_digest: str = ""  # of the settings as they were written. It stands for the id until there is one
    binding_holds: BindingHolds | None = None  # with any, the rest describes what it gets in place of the held wheel


def as_built(target: Target, manifest: Manifest) -> Target:
    """Give a target the MKL and CUDA of a stored wheel's own recipe, since the settings do not describe that wheel."""
    recipe = manifest["recipe"]
    if "ref" not in recipe:
        return target
    cuda: CudaNeed | None = recipe["cuda"] | {"paths": list(target.settings.cuda_paths)} if "cuda" in recipe else None
    cuda = cuda and cuda_to_provide(cuda, known_release(manifest["version"]))
    return replace(target, settings=replace(target.settings, mkl=bool(recipe.get("mkl"))), cuda=cuda)


def machine_of(target: Target, facts: Facts) -> Machine:
    flags = re.search(r"^(?:flags|Features)\s*:(.*)$", facts["cpuinfo"], re.MULTILINE)
    script = verify_script(target)
    return {
        "cpu": sorted(flags[1].split()) if flags else [],
        "libc": facts["libc"],
        "driver": facts["driver"] if target.cuda else None,
        "script": digest_of(script) if script is not None else None,
    }


def verify_script(target: Target) -> str | None:
    """Return the text of tf_verify_script. `install_problems` reports one that cannot be read."""
    try:
        return Path(target.settings.verify_script).read_text("utf-8") if target.settings.verify_script else None
    except (OSError, UnicodeError):
        return None
