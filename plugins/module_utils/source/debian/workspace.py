"""Gives a checkout of Debian's source a WORKSPACE whose repositories are all local."""

import glob
import json
import os
import subprocess
from typing import Dict, Mapping

from ...errors import FleetError
from ...home import Home, locked_within
from ...process import run
from ...provision.packages import CROSS_PREFIX
from ...records.job import Job, build_folder, cross_target
from ...storage import digest_of, read_replaceable, remove_files, staged, write_json, write_text
from ..patches import apply_edits
from .pins import WITHOUT_XNNPACK
from .repositories import (
    FLATBUFFERS_COMPILED,
    FLATBUFFERS_CROSS,
    FLATBUFFERS_PREBUILT,
    HOST_RULES,
    REPOSITORIES,
    RUY_ARCHIVE,
    Repository,
)
from .store import PREBUILT_FLATBUFFERS, REPOSITORIES_FOLDER, DebianStore, has_sizes, sizes_in, xnnpack_store
from .xnnpack import DELEGATE_GELU, repositories_for

_RECORD = "sizes.json"
_RECORD_FORMAT = 1
_SECONDS = 600
_WITHOUT_XNNPACK_FILE = ".bazelrc.user"
_HEADERS = "import numpy, sysconfig; print(sysconfig.get_paths()['include']); print(numpy.get_include())"


def write_workspace(job: Job) -> None:
    """Make the repositories if they are missing or damaged, and name them in WORKSPACE. Call it after ./configure."""
    target = cross_target(job)
    store = DebianStore(Home(job["home"]), target=target)
    python = job["toolchain"]["python"]["path"]
    environment = {**job["toolchain"]["environment"], "PATH": os.pathsep.join(job["toolchain"]["path"])}
    xnnpack, checkout = xnnpack_store(Home(job["home"])), build_folder(job).checkout
    places = {**_places(store, python, environment), "xnnpack": xnnpack.path}
    with_flatc = FLATBUFFERS_CROSS if target else FLATBUFFERS_PREBUILT
    flatbuffers = with_flatc if os.path.isdir(places["prebuilt"]) else FLATBUFFERS_COMPILED
    repositories = {**REPOSITORIES, "flatbuffers": flatbuffers}
    options = os.path.join(checkout, _WITHOUT_XNNPACK_FILE)
    if xnnpack.is_whole():
        repositories.update(repositories_for(store.machine))
        apply_edits(os.path.join(checkout, "tensorflow", "lite", "delegates"), [DELEGATE_GELU])
        remove_files(options)
    else:  # The source came in a bundle that has no XNNPACK.
        write_text(options, f"build {WITHOUT_XNNPACK}\n")
    # Nothing of the recipe but its Python is in this path, so recipes share the folder.
    folder = os.path.join(store.path, REPOSITORIES_FOLDER, digest_of([repositories, places, python]))
    with locked_within(store.lock):
        record = read_replaceable(os.path.join(folder, _RECORD), _RECORD_FORMAT)
        if not (record and has_sizes(folder, record["sizes"])):
            with staged(folder) as new:
                for name, repository in repositories.items():
                    _write_repository(os.path.join(new, name), repository, places)
                write_text(os.path.join(new, "python", "defs.bzl"), f"interpreter = {_quoted(python)}\n")
                _merge_archives(os.path.join(new, "ruy"), f"{CROSS_PREFIX}ar" if target else "ar", environment)
                write_json(os.path.join(new, _RECORD), {"format": _RECORD_FORMAT, "sizes": sizes_in(new)})
    paths = {name: os.path.join(folder, name) for name in sorted(repositories)}
    write_text(os.path.join(checkout, "WORKSPACE"), _workspace(paths))


def has_xnnpack(job: Job) -> bool:
    """Return whether `write_workspace` gave this build XNNPACK."""
    return not os.path.exists(os.path.join(build_folder(job).checkout, _WITHOUT_XNNPACK_FILE))


def _places(store: DebianStore, python: str, environment: Mapping[str, str]) -> Dict[str, str]:
    remedy = "Run the same command again with `-e tf_refresh=true`, which makes a new build environment."
    said = run([python, "-c", _HEADERS], "python-dependency", remedy, "/", environment, _SECONDS)
    headers, numpy = said.splitlines()[-2:]
    root = os.path.join(store.path, "root")
    return {
        "store": store.path,
        "root": root,
        "include": f"{root}/usr/include",
        "lib": f"{root}/usr/lib/{store.machine}-linux-gnu",
        "prebuilt": os.path.join(store.path, PREBUILT_FLATBUFFERS),
        "python": headers,
        "numpy": numpy,
    }


def _write_repository(folder: str, repository: Repository, places: Mapping[str, str]) -> None:
    escaped = {name: glob.escape(path) for name, path in places.items()}
    for name, text in {"WORKSPACE": "", **repository.files}.items():
        write_text(os.path.join(folder, name), text)
    for name, pattern in repository.links.items():
        targets = glob.glob(pattern.format(**escaped))
        if not targets:
            message = f"The repository {os.path.basename(folder)} needs {pattern.format(**places)}, which is missing."
            remedy = f"Remove {places['store']} on the builder, and run the same command again."
            raise FleetError("missing-tool", message, remedy)
        for target in targets:
            link = os.path.join(folder, os.path.basename(target) if name == "*" else name)
            if not os.path.basename(link).startswith("WORKSPACE"):
                os.makedirs(os.path.dirname(link), exist_ok=True)
                os.symlink(target, link)


def _merge_archives(folder: str, ar: str, environment: Mapping[str, str]) -> None:
    """Join ruy's dozens of archives, which need each other, into one, where their order does not matter."""
    parts = sorted(name for name in os.listdir(folder) if name.endswith(".a"))
    script = "\n".join([f"CREATE {RUY_ARCHIVE}", *(f"ADDLIB {part}" for part in parts), "SAVE", "END", ""])
    try:
        subprocess.run([ar, "-DM"], input=script.encode(), cwd=folder, env=environment, check=True, timeout=_SECONDS)
    except (FileNotFoundError, subprocess.SubprocessError) as error:
        raise FleetError("missing-tool", f"ar could not merge ruy: {error}", "Run `tffleet provision`.") from error


def _workspace(paths: Mapping[str, str]) -> str:
    lines = ["# Written by tffleet for `tf_source: debian`.", 'workspace(name = "org_tensorflow")']
    lines += [f'local_repository(name = "{name}", path = {_quoted(path)})' for name, path in paths.items()]
    for name, file, rule in HOST_RULES:
        lines += [f'load("{file}", "{rule}")', f'{rule}(name = "{name}")']
    return "\n".join(lines) + "\n"


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
