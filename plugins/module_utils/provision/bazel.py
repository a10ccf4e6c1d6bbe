"""Provides one version of Bazel, from the host, its releases or conda-forge, behind a launcher that needs no set-up."""

import os
import re
import shlex
import shutil
import time
import zipfile
from typing import Callable, List, Optional

from ..errors import FleetError, without_credentials
from ..fetch.conda import create_prefix
from ..fetch.download import download
from ..files import matching, text_of
from ..home import is_anothers
from ..probe.tools import behind_wrapper, conda_client, conda_package_version, find_bazels
from ..records.tools import BazelProgram
from ..storage import digest_of, sha256_of
from ..versions import numbers
from .tool_cache import ToolCache, write_launcher

# conda-forge's older Bazels are built differently, and the launcher has not been tried with them.
_OLDEST_FROM_CONDA = 4
# Bazel calls its install corrupt unless the files are dated at least nine years ahead of the day it runs.
_FAR_AHEAD = 30 * 365 * 86400

OFFICIAL = "https://github.com/bazelbuild/bazel/releases/download"
_ARCHITECTURES = {"x86_64": "x86_64", "aarch64": "arm64"}
_FIRST_FOR_ARM = (3, 4)


def provide_bazel(cache: ToolCache, version: str, mirror: Optional[str]) -> BazelProgram:
    if not re.fullmatch(r"\d+\.\d+\.\d+(rc\d+)?", version):
        raise FleetError(
            "bad-setting",
            f"`{version}` is not a version of Bazel.",
            "Set tf_bazel_version to one, such as 6.5.0.",
        )
    found = next((bazel["path"] for bazel in find_bazels(cache.home) if bazel["version"] == version), None)
    if not found:
        found = os.path.join(cached_bazel(cache, version, mirror), "bin", "bazel")
    program = behind_wrapper(found)
    name = f"bazel-{version}-{digest_of([program, os.path.getsize(program)], 8)}"
    if is_anothers(cache.path("launcher", name)):  # Bazel unpacks itself there, and only into what is its user's own
        name += f"-{os.geteuid()}"
    launcher = cache.provide("launcher", name, lambda folder: _make_launcher(program, folder))
    return {"path": os.path.join(launcher, "bin", "bazel"), "version": version}


def cached_bazel(cache: ToolCache, version: str, mirror: Optional[str]) -> str:
    return cache.provide("bazel", version, lambda folder: _fetch(cache, version, mirror, folder))


def _fetch(cache: ToolCache, version: str, mirror: Optional[str], folder: str) -> None:
    providers: List[Callable[[], None]] = [lambda: fetch_release(version, mirror, folder)]
    client = conda_client(cache.home.root)
    if client and int(version.split(".")[0]) >= _OLDEST_FROM_CONDA:
        # A mirror on the host's own disk means that there may be no network to wait for.
        is_on_disk = (mirror or "").startswith(("file:", "/"))
        providers.insert(int(is_on_disk), lambda: create_prefix(client, folder, [f"bazel=={version}"]))
    failures = []
    for provider in providers:
        try:
            return provider()
        except FleetError as error:
            if isinstance(error, WrongChecksum) or error.cause not in ("missing-tool", "download-failed"):
                raise
            failures.append(error.message)
            shutil.rmtree(folder, ignore_errors=True)
    raise FleetError(
        "download-failed",
        "\n".join([f"Bazel {version} is not on this host, and no provider gave it.", *failures]),
        "Put that Bazel on the host's PATH, set tf_bazel_mirror, or give a proxy in tf_network_env.",
    )


def _make_launcher(program: str, folder: str) -> None:
    # Left to itself, Bazel would unpack into the user's home, which may be shared.
    options = [f"--output_user_root={folder}/root"]
    environment = {}
    prefix = os.path.dirname(os.path.dirname(program))
    if conda_package_version(prefix, "bazel"):
        java = os.path.dirname(os.path.dirname(os.path.realpath(os.path.join(prefix, "bin", "java"))))
        environment = {"CONDA_PREFIX": prefix, "JAVA_HOME": java}
        options += [f"--install_base={base}" for base in _copy_install_base(prefix, folder)]
    # `--version` is understood only as the sole argument.
    version = f'[ "$*" = --version ] && exec {shlex.quote(program)} --version'
    write_launcher(os.path.join(folder, "bin", "bazel"), [program, *options], environment, version)


def _copy_install_base(prefix: str, folder: str) -> List[str]:
    """conda-forge's Bazel works only from the install base that it ships, whose dates conda does not keep.

    The prefix may be the host's own, so the dates are mended on a copy. Its programs look for their libraries four
    folders up.
    """
    shipped = [os.path.dirname(key) for key in matching(prefix, "share/bazel/install/*/install_base_key")]
    copies = [os.path.join(folder, os.path.relpath(base, prefix)) for base in shipped[:1]]
    ahead = time.time() + _FAR_AHEAD
    for base, copy in zip(shipped, copies):
        shutil.copytree(base, copy)
        os.symlink(os.path.join(prefix, "lib"), os.path.join(folder, "lib"))
        for parent, _, names in os.walk(copy):
            for name in names:
                os.utime(os.path.join(parent, name), (ahead, ahead))
    return copies


class WrongChecksum(FleetError):
    """No other provider is tried after this: somebody should look at the mirror."""


def release_files(version: str, machine: str, mirrored: bool) -> List[str]:
    """Return the files that may hold this version, best first. A mirror may have builds that Bazel never published."""
    architecture = _ARCHITECTURES.get(machine, machine)
    bare = f"bazel-{version}-linux-{architecture}"
    if architecture == "x86_64":
        return [bare, f"bazel-{version}-installer-linux-x86_64.sh"]
    if mirrored or (architecture == "arm64" and numbers(version) >= _FIRST_FOR_ARM):
        return [bare]
    raise FleetError(
        "bazel-version",
        f"Bazel {version} was never released for {machine}. Releases for 64-bit Arm start at 3.4.0.",
        f"Set tf_bazel_version, or build that Bazel from bazel-{version}-dist.zip and put it on the host's PATH.",
    )


def fetch_release(version: str, mirror: Optional[str], folder: str) -> None:
    """Leave the program at `folder/bin/bazel`."""
    program = os.path.join(folder, "bin", f"bazel-{version}")
    os.makedirs(os.path.dirname(program))
    failures = []
    for name in release_files(version, os.uname().machine, bool(mirror)):
        url, fetched = f"{(mirror or OFFICIAL).rstrip('/')}/{version}/{name}", os.path.join(folder, name)
        try:
            download(f"{url}.sha256", f"{fetched}.sha256", "tf_bazel_mirror")
        except FleetError as error:
            failures.append(error)
            continue
        download(url, fetched, "tf_bazel_mirror")
        _check(url, fetched)
        if name.endswith(".sh"):
            _extract_from_installer(fetched, program)
            os.unlink(fetched)
        else:
            os.rename(fetched, program)
        os.chmod(program, 0o755)
        os.symlink(os.path.basename(program), os.path.join(folder, "bin", "bazel"))
        return
    raise failures[0]


def _check(url: str, path: str) -> None:
    published = re.match(r"\s*([0-9a-f]{64})\b", text_of(f"{path}.sha256", 4096).lower())
    actual = sha256_of(path)
    if not published or published.group(1) != actual:
        raise WrongChecksum(
            "download-failed",
            f"{without_credentials(url)} has the SHA-256 {actual}, and the .sha256 file beside it says "
            f"{published.group(1) if published else 'none'}.",
            "Run again. If it stays so, mend the mirror in tf_bazel_mirror. The file was deleted, and never run.",
        )


def _extract_from_installer(installer: str, program: str) -> None:
    """The installer is a script with a zip archive appended. Run, it would write to the user's ~/.bazelrc."""
    try:
        with zipfile.ZipFile(installer) as archive, archive.open("bazel-real") as real, open(program, "wb") as file:
            shutil.copyfileobj(real, file)
    except (KeyError, zipfile.BadZipFile) as error:
        raise FleetError(
            "download-failed", f"{os.path.basename(installer)} holds no Bazel ({error}).", "Mend tf_bazel_mirror."
        ) from error
