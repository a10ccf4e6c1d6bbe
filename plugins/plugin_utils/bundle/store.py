"""Reads and writes a bundle on the controller: bundle.json, and each file once under its SHA-256."""

import os
import re
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypedDict

from ...module_utils.bundle.layout import Packed, Part
from ...module_utils.errors import FleetError
from ...module_utils.redaction import public
from ...module_utils.storage import digest_of, has_sha256, locked, read_replaceable, sha256_of, write_json
from ..planning.builds import Inputs, family_of

BUNDLE_FORMAT = 1
# These change no download.
_WITHOUT_DOWNLOADS = ("cpu_features", "libc")
_SHA256 = re.compile(r"[0-9a-f]{64}")


class Entry(TypedDict):
    recipe: dict[str, Any]
    revision: str
    parts: list[Part]


def upgrade_bundle(stored: Any) -> dict[str, Entry]:
    """Return the entries of bundle.json by name. An earlier tffleet left secrets in their recipes."""
    return {name: entry | {"recipe": public(entry["recipe"])} for name, entry in stored["builds"].items()}


def entry_name(inputs: Inputs) -> str:
    return digest_of(_download_inputs(inputs))


def described(inputs: Inputs) -> str:
    return "{package} {ref} from {source} for {python} on {architecture}".format_map(public(inputs))


def _download_inputs(inputs: Inputs) -> dict[str, Any]:
    return {name: value for name, value in inputs.items() if name not in _WITHOUT_DOWNLOADS}


class Bundle:
    def __init__(self, folder: str) -> None:
        self.root = Path(folder).expanduser().absolute()
        self._manifest, self._files = self.root / "bundle.json", self.root / "files"

    def entries(self) -> dict[str, Entry]:
        stored = read_replaceable(str(self._manifest), BUNDLE_FORMAT)
        return upgrade_bundle(stored) if stored else {}

    def path(self, part: Part) -> Path:
        if not _SHA256.fullmatch(part["sha256"]):
            raise FleetError("unknown-format", f"{self._manifest} is damaged.", "Gather the bundle anew.")
        return self._files / part["sha256"]

    def size(self) -> int:
        return sum(
            {part["sha256"]: part["size"] for item in self.entries().values() for part in item["parts"]}.values()
        )

    def is_whole(self, inputs: Inputs) -> bool:
        entry = self.entries().get(entry_name(inputs))
        return entry is not None and all(map(self._has, entry["parts"]))

    def entry_for(self, inputs: Inputs) -> Entry:
        """Return the most similar entry, so that a changed flag needs no new bundle unless it needs a download."""
        entries, wanted = self.entries(), public(_download_inputs(inputs))
        if entry_name(inputs) in entries:
            return entries[entry_name(inputs)]
        fitting = [entry for entry in entries.values() if family_of(entry["recipe"]) == family_of(wanted)]
        if not fitting:
            held = "; ".join(sorted({described(entry["recipe"]) for entry in entries.values()}))
            message = f"tf_bundle has nothing for {described(inputs)}. " + (
                f"It has {held}." if held else f"{self._manifest} is missing or damaged."
            )
            raise FleetError("bad-setting", message, "Run `tffleet bundle` for these hosts on a connected machine.")

        def differences(entry: Entry) -> tuple[bool, int]:
            own = entry["recipe"]
            return own.get("patches") != wanted.get("patches"), sum(
                own.get(k) != wanted.get(k) for k in {*own, *wanted}
            )

        return min(fitting, key=differences)

    def add(self, inputs: Inputs, packed: Packed, paths: Sequence[str], fetch: Callable[[str, Path], None]) -> None:
        """Fetch a build's parts into the bundle. bundle.json names them only once all have arrived."""
        self._files.mkdir(parents=True, exist_ok=True)
        with locked(str(self.root / ".lock")), tempfile.TemporaryDirectory(".incoming", dir=self.root) as incoming:
            for part, path in zip(packed["parts"], paths, strict=True):
                if not self._has(part):
                    fetch(path, Path(incoming, "file"))
                    if sha256_of(os.path.join(incoming, "file")) != part["sha256"]:
                        message = f"The {part['kind']} {part['name']} arrived with another SHA-256."
                        raise FleetError("download-failed", message, "Run the same command again.")
                    Path(incoming, "file").replace(self.path(part))
            entry = Entry(recipe=public(_download_inputs(inputs)), revision=packed["revision"], parts=packed["parts"])
            entries = self.entries() | {entry_name(inputs): entry}
            write_json(str(self._manifest), {"format": BUNDLE_FORMAT, "builds": entries})
            named = {part["sha256"] for item in entries.values() for part in item["parts"]}
            for file in self._files.iterdir():
                if _SHA256.fullmatch(file.name) and file.name not in named:
                    file.unlink()

    def _has(self, part: Part) -> bool:
        return has_sha256(str(self.path(part)), part["sha256"])
