"""Receives a wheel and its dependencies on a host, and unpacks them into a generation's folder.

The entry is `unpack`. Nothing here changes which generation is live.
"""

import contextlib
import csv
import glob
import hashlib
import http.client
import inspect
import json
import os
import shutil
import stat
import subprocess
import tempfile
import urllib.parse
import zipfile
from typing import IO, Any, Dict, Iterator, List, NamedTuple, Optional

from ..environment.accounts import THIS_USER, Account, account_for
from ..environment.drift import damage_in, force_to_disk, record_contents
from ..environment.generations import generations_of
from ..environment.layout import (
    IN_USE_FILE,
    SCRATCH_PREFIX,
    Interpreter,
    Place,
    clean_environment,
    site_of,
    wheels_folder,
)
from ..environment.owners import as_admin
from ..errors import FleetError, without_credentials
from ..fetch.download import open_stream
from ..files import matching, names_in
from ..group import share_new
from ..home import Home
from ..process import attempt
from ..records.install import Generation, State, Wanted
from ..records.manifest import BYTECODE_FILE, INSTALLERS_FOLDER, Manifest, WheelFile, files_of, is_optional
from ..storage import has_sha256, remove_files, write_text
from ..users.embedded.imports import MODULES_FILE, modules_of
from ..users.embedding import embed
from ..wheels.bytecode import install_bytecode
from ..wheels.bytecode_program import NEVER_IMPORTED
from . import apply_difference
from .installers import Installers, make_environment

SMALL_WHEELS_FILE = "small-wheels.zip"  # each member is named by its SHA-256, as a large wheel is
DIFFERENCE_FILE = "difference.zip"
LARGE = 8 << 20  # A smaller wheel is not worth a transfer of its own, or a difference.
_HAS_BYTECODE_FILE = "bytecode-planted"  # marks a generation whose bytecode needs no compiling
_FEW_MODULES = 1500


class WheelSource(NamedTuple):
    """Says where the host can get the files that it lacks."""

    delivery: Optional[str]  # a folder that the controller has filled
    url: Optional[str]  # of the wheel's folder in the wheelhouse
    difference: Optional[Dict[str, Any]] = None  # one in the delivery: its `file`, and the `base` that it was made for


class Needed(NamedTuple):
    """Says what is to be made anew."""

    folder: bool  # the generation's
    environment: bool


class FilesLackingError(Exception):
    """The controller must deliver these files, by their paths beside the manifest, and then ask again."""

    def __init__(self, paths: List[str], base: Optional[Dict[str, Any]] = None) -> None:
        """With `base`, a difference from that generation may take the place of the wheel and the bytecode."""
        super().__init__(paths)
        self.answer = {"changed": False, "lacking": paths, "base": base}


def folder_for(place: Place, wanted: Wanted) -> str:
    return os.path.join(os.path.realpath(place.store.installs), wanted["generation"])


def unpack(
    home: Home, place: Place, state: State, wanted: Wanted, manifest: Manifest, source: WheelSource, needed: Needed
) -> Place:
    """Make what is `needed`, and return the place as it then is. The caller holds the store's lock."""
    cache, folder = WheelCache(place.store), folder_for(place, wanted)
    files = {
        path: file
        for path, file in files_of(manifest).items()
        if needed.folder or (needed.environment and os.path.dirname(path) == INSTALLERS_FOLDER)
    }
    lacking = cache.obtain(files, source)
    difference = _Difference.delivered(cache, manifest, source, lacking)
    if lacking and not difference:
        raise FilesLackingError(
            lacking, None if source.delivery or wanted["reinstall"] else _base(state, cache, folder)
        )
    state["name"], state["keep"] = wanted["name"], wanted["keep"]
    if not any(needed):
        return place
    installers = Installers([cache.path(file) for file in manifest["installers"]], _new_scratch(place.store))
    if needed.environment:
        place = make_environment(home, place, state, wanted, installers)
    if needed.folder:
        wheels = [cache.path(file) for file in (manifest["wheel"], *manifest["dependencies"])]
        bytecode = cache.path(manifest["bytecode"]) if "bytecode" in manifest else None
        interpreter, beside = interpreter_of(place, wanted), os.path.join(installers.scratch, "new")
        account = account_for(interpreter.path, place.kind)
        os.makedirs(site_of(beside))
        if difference:
            difference.install(site_of(beside), wheels[1:], interpreter, installers, account)
        else:
            installers.install(interpreter.path, wheels, site_of(beside), account)
        with _keeping_lock(folder, installers.scratch):
            _complete(beside, bytecode, interpreter, installers, account)
            _move_in(beside, folder, installers.scratch)
        share_new(folder)
    return place


def interpreter_of(place: Place, wanted: Wanted) -> Interpreter:
    if place.interpreter is None or wanted["python"]["version"] not in (None, place.interpreter.version):
        raise FleetError(
            "bad-setting",
            f"{place.path} has no Python {wanted['python']['version']} that runs.",
            "Set tf_python to the environment's own, choose another tf_install_path, or remove the environment.",
        )
    return place.interpreter


@contextlib.contextmanager
def _keeping_lock(folder: str, scratch: str) -> Iterator[None]:
    """Carry the in-use lock over to a folder's replacement, as running processes hold it."""
    lock, saved = os.path.join(folder, IN_USE_FILE), os.path.join(scratch, "saved-lock")
    with contextlib.suppress(OSError):
        os.link(lock, saved)
    yield
    if os.path.exists(saved):
        os.replace(saved, lock)


class WheelCache:
    def __init__(self, store: Home) -> None:
        self.root = wheels_folder(store)

    def path(self, file: WheelFile) -> str:
        return os.path.join(self.root, file["sha256"], os.path.basename(file["name"]))

    def obtain(self, files: Dict[str, WheelFile], source: WheelSource) -> List[str]:
        """Take what is lacking from the delivery or the URL, and return the paths of what is in neither."""
        lacking, delivery, url = [], source.delivery, source.url
        for path, file in files.items():
            if has_sha256(self.path(file), file["sha256"]) or (delivery and self._take_over(delivery, file)):
                continue
            try:
                opening = _download(f"{url}/{urllib.parse.quote(path)}") if url else _delivered(delivery, file)
                with contextlib.ExitStack() as stack:
                    with as_admin():
                        stream = stack.enter_context(opening)
                    if stream:
                        self.keep(stream, file)
                    else:
                        lacking.append(path)
            except FleetError:
                if not is_optional(path):
                    raise
        return [] if delivery and all(map(is_optional, lacking)) else lacking

    def keep_only(self, files: List[WheelFile]) -> None:
        kept = {file["sha256"] for file in files}
        for name in os.listdir(self.root) if os.path.isdir(self.root) else []:
            if name not in kept:
                shutil.rmtree(os.path.join(self.root, name), ignore_errors=True)

    def _take_over(self, delivery: str, file: WheelFile) -> bool:
        """Move a delivered file into the cache with no copy, if it is this user's and on this file system."""
        delivered = os.path.join(delivery, file["sha256"])
        with contextlib.suppress(OSError):
            status = os.lstat(delivered)
            if stat.S_ISREG(status.st_mode) and status.st_uid == os.geteuid() and has_sha256(delivered, file["sha256"]):
                os.makedirs(os.path.dirname(self.path(file)), exist_ok=True)
                os.chmod(delivered, 0o644)
                os.replace(delivered, self.path(file))
                return True
        return False

    def keep(self, source: IO[bytes], file: WheelFile) -> None:
        os.makedirs(os.path.dirname(self.path(file)), exist_ok=True)
        beside = self.path(file) + ".part"
        try:
            digest = hashlib.sha256()
            with open(beside, "wb") as copy:
                for block in iter(lambda: source.read(1 << 20), b""):
                    digest.update(block)
                    copy.write(block)
            if digest.hexdigest() != file["sha256"]:
                raise _damaged(f"{file['name']} reached this host with another SHA-256 than its manifest states.")
            os.replace(beside, self.path(file))
        finally:
            with contextlib.suppress(FileNotFoundError):
                os.unlink(beside)


def _base(state: State, cache: WheelCache, folder: str) -> Optional[Dict[str, Any]]:
    """Describe the newest whole generation, and name the files in the cache, among which its bytecode may be."""
    others = (old for old in generations_of(state) if old["id"] and old.get("wheel") and old["folder"] != folder)
    base: Optional[Generation] = next((old for old in others if not damage_in(old["folder"])), None)
    return base and {"id": base["id"], "wheel": base["wheel"], "folder": base["folder"], "cached": names_in(cache.root)}


class _Difference(NamedTuple):
    """Stands for the wheel, and perhaps for its bytecode, on a host that has an earlier generation."""

    cache: WheelCache
    manifest: Manifest
    path: str
    base: Dict[str, Any]
    instead_of: List[str]

    @classmethod
    def delivered(
        cls, cache: WheelCache, manifest: Manifest, source: WheelSource, lacking: List[str]
    ) -> "Optional[_Difference]":
        given = source.difference
        if not given or [path for path in lacking if not is_optional(path)] != [manifest["wheel"]["name"]]:
            return None
        if cache.obtain({DIFFERENCE_FILE: given["file"]}, source):
            return None
        return cls(cache, manifest, cache.path(given["file"]), given["base"], lacking)

    def install(
        self, site: str, dependencies: List[str], interpreter: Interpreter, installers: Installers, account: Account
    ) -> None:
        """If the earlier generation's files are not what their wheel held, this asks for the whole wheel."""
        scratch, zstd = installers.scratch, os.path.join(installers.scratch, "zstd")
        with zipfile.ZipFile(self.path) as archive:
            rest = archive.extract(self.manifest["wheel"]["name"], scratch)
            index = json.loads(archive.read(apply_difference.INDEX).decode())
        installers.install(interpreter.path, [rest, *dependencies], site, account)
        installers.install(interpreter.path, installers.zstd_wheels(), zstd, account)
        old_bytecode = os.path.join(self.cache.root, self.base.get("bytecode", ""))
        folders = {"site": (site_of(self.base["folder"]), site), "bytecode": (old_bytecode, scratch)}
        program = [interpreter.path, "-I", "-S", "-B", "-c", inspect.getsource(apply_difference)]
        with account.borrowing(scratch):
            command = [*account.launcher(False), *program, zstd, self.path, json.dumps(folders)]
            finished = attempt(command, scratch, installers.environment)
        if finished.status != 0:
            raise FilesLackingError(self.instead_of)
        if index["bytecode"]:
            with open(os.path.join(scratch, BYTECODE_FILE), "rb") as made:
                self.cache.keep(made, self.manifest["bytecode"])
        for record in matching(site, "-".join(os.path.basename(rest).split("-")[:2]) + ".dist-info/RECORD"):
            with open(record, encoding="utf-8") as listed:
                rows = [*csv.reader(listed), *([file["path"], "", ""] for file in index["site"])]
            os.unlink(record)
            with open(record, "x", encoding="utf-8", newline="") as listed:
                csv.writer(listed).writerows(rows)


@contextlib.contextmanager
def _delivered(delivery: Optional[str], file: WheelFile) -> Iterator[Optional[IO[bytes]]]:
    alone, together = (os.path.join(delivery or "", name) for name in (file["sha256"], SMALL_WHEELS_FILE))
    if delivery and os.path.exists(alone):
        with open(alone, "rb") as source:
            yield source
    elif delivery and os.path.exists(together):
        try:
            with zipfile.ZipFile(together) as archive:
                yield archive.open(file["sha256"]) if file["sha256"] in archive.namelist() else None
        except (zipfile.BadZipFile, EOFError) as error:
            raise _damaged(f"{file['name']} reached this host damaged ({error}).") from error
    else:
        yield None


@contextlib.contextmanager
def _download(url: str) -> Iterator[Optional[IO[bytes]]]:
    try:
        with open_stream(url, 60) as response:
            yield response
    except (OSError, http.client.HTTPException) as error:
        if isinstance(error, OSError) and error.errno and not isinstance(error, (ConnectionError, TimeoutError)):
            raise  # the disk's fault
        raise FleetError(
            "download-failed",
            f"{without_credentials(url)}: {error}.",
            "Serve the wheelhouse at tf_wheelhouse_url, or unset that to send the files from the controller.",
        ) from error


def _damaged(message: str) -> FleetError:
    return FleetError(
        "wheel-damaged",
        message,
        "Run the same command again. If tf_wheelhouse_url is set, it must serve the files of tf_wheelhouse.",
    )


def _new_scratch(store: Home) -> str:
    """Make a folder beside the installs. The caller holds the lock, so any other such folder is of no more use."""
    clear_scratch(store)
    os.makedirs(store.installs, exist_ok=True)
    return tempfile.mkdtemp(dir=store.installs, prefix=SCRATCH_PREFIX)


def clear_scratch(store: Home) -> None:
    for folder in matching(store.installs, SCRATCH_PREFIX + "*"):
        shutil.rmtree(folder, ignore_errors=True)


def _complete(
    beside: str, bytecode: Optional[str], interpreter: Interpreter, installers: Installers, account: Account
) -> None:
    """Give the installed wheels what a generation has besides."""
    site = site_of(beside)
    installers.unpack_pip(beside)  # for `pip check`, also when there is no wheelhouse
    for record in glob.glob(os.path.join(glob.escape(site), "*.dist-info", "RECORD")):
        with open(os.path.join(os.path.dirname(record), MODULES_FILE), "w", encoding="utf-8") as file:
            file.write("".join(f"{name}\n" for name in modules_of(os.path.dirname(record))))
        # A user's pip would delete the files listed here when it installs another version of the package.
        os.unlink(record)
        open(record, "w").close()
    remove_files(os.path.join(site, ".lock"))  # uv's
    embed(beside)
    with account.borrowing(installers.scratch):
        installed = bool(bytecode and install_bytecode(bytecode, [*account.launcher(False), interpreter.path], beside))
        if not installed and account != THIS_USER:  # which cannot write there later
            attempt([*account.launcher(), *_compileall(site, interpreter)], beside, installers.environment)
    if installed or account != THIS_USER:
        write_text(os.path.join(beside, _HAS_BYTECODE_FILE), "")
    write_text(os.path.join(beside, IN_USE_FILE), "")
    record_contents(beside)


def _move_in(beside: str, folder: str, scratch: str) -> None:
    if os.path.lexists(folder):  # it is damaged, and may be live
        force_to_disk(beside)
        os.rename(folder, os.path.join(scratch, "damaged"))
    os.rename(beside, folder)


def compile_bytecode(folder: str, kind: str, interpreter: Interpreter) -> None:
    """Compile the modules for users who cannot write there, unless the wheel has brought its bytecode.

    Verification has compiled all that importing the package reads. The rest would take longer than the whole rollout,
    so for a large install it is left to a process that runs on at the lowest priority.
    """
    if os.path.exists(os.path.join(folder, _HAS_BYTECODE_FILE)) or account_for(interpreter.path, kind) != THIS_USER:
        return
    site = site_of(folder)
    command = _compileall(site, interpreter)
    if sum(name.endswith(".py") for _, _, names in os.walk(site) for name in names) <= _FEW_MODULES:
        attempt(command, "/", clean_environment())  # packages ship files for other Pythons, which do not compile
        return
    subprocess.Popen(
        command,
        cwd="/",
        env=clean_environment(),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        preexec_fn=_yield_to_all,
    )


def _compileall(site: str, interpreter: Interpreter) -> List[str]:
    return [interpreter.path, "-m", "compileall", "-q", "-x", f"/site-packages/.*{NEVER_IMPORTED}", site]


def _yield_to_all() -> None:
    os.setpgid(0, 0)  # a session of its own would get a full share of the CPU where the kernel groups by session
    os.nice(19)
    with contextlib.suppress(OSError):
        os.sched_setscheduler(0, os.SCHED_IDLE, os.sched_param(0))
