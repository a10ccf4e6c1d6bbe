"""Real tools for tests, fetched once into a cache that every user of this machine, and of a fleet host, can read."""

import fcntl
import functools
import hashlib
import os
import re
import shlex
import shutil
import sys
import tempfile
import time
from pathlib import Path

from packaging.specifiers import SpecifierSet

from tests.support.machine import REPOSITORY, SYSTEM_PATH, readable_by_all, require, require_root, run

CACHE = Path(os.environ.get("TFFLEET_TEST_CACHE") or f"/var/tmp/tffleet-test-cache-{os.geteuid()}")
BAZEL = "6.5.0"
FIRST_RELEASE, SECOND_RELEASE = "aa1003f", "57c084f"
SYSTEM_PYTHON = "/usr/bin/python3"

# What installers, build environments and the stand-ins' wheels need.
_SMALL_WHEELS = (
    *("pip", "setuptools", "wheel", "virtualenv", "uv; python_version >= '3.8'"),
    *("six", "mock", "packaging", "requests", "opt_einsum; python_version >= '3.6'", "numpy", "patchelf"),
    *("enum34; python_version < '3'", "future; python_version < '3'"),
)
_BARE_WHEELS = ("keras_applications", "keras_preprocessing")
# The last NumPy for old releases, with the Pythons that have a wheel of it.
_OLD_NUMPYS = {"<=1.14.5": "<3.8", "<1.19": "<3.9", "<1.20": "<3.10", "<2": "<3.13"}

# A short-lived server gains nothing from the optimising compiler or a parallel collector.
_JVM_OPTIONS = ("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xshare:auto", "-Xverify:none")
BAZEL_JVM_OPTIONS = tuple(f"--host_jvm_args={option}" for option in _JVM_OPTIONS)
# conda-forge's own wrapper splits arguments at spaces, and works only for the user who owns the environment.
_LAUNCHER = """#!/bin/sh
export CONDA_PREFIX={prefix}
[ "$*" = --version ] && exec {real} --version
base={base}
{own_base}exec {real} --install_base="$base" {options} "$@"
"""
# Bazel 4 sets the date of that folder, which a fleet host cannot write to. Its programs find `lib` four folders up.
_OWN_BASE = """own=/tmp/bazel-$(id -u)-${base##*/}
if [ ! -d "$own" ]; then
  mkdir -p "$own.$$/share/bazel/install" && ln -s "$CONDA_PREFIX/lib" "$own.$$"
  cp -R --preserve=timestamps "$base" "$own.$$/share/bazel/install" && mv -T "$own.$$" "$own"
fi
base=$own/share/bazel/install/${base##*/}
"""


def cache_folder():
    if not CACHE.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        CACHE.chmod(0o755)
    assert CACHE.stat().st_uid == os.geteuid(), f"{CACHE} is another user's. Set TFFLEET_TEST_CACHE."
    return CACHE


def cached(name, key, make):
    """The folder that `make(folder)` filled, once for each key. It is made in place: conda prefixes cannot move."""
    digest = hashlib.sha256(repr(key).encode()).hexdigest()[:10]
    stem = f"{re.sub(r'[^A-Za-z0-9.]+', '-', name)[:40]}-{digest}"
    folder, done = cache_folder() / stem, CACHE / f"{stem}.done"
    with open(CACHE / f"{stem}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (done.exists() and folder.exists()):
            done.unlink(missing_ok=True)
            shutil.rmtree(folder, ignore_errors=True)
            with readable_by_all():
                make(folder)
            done.touch()
    return folder


def conda_env(*specs):
    """The prefix of a conda-forge environment: `conda_env("gcc_linux-64=7")`."""
    return cached(specs[0], specs, lambda prefix: _create_environment(prefix, specs))


def _create_environment(prefix, specs):
    client = next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None)
    require(client, f"fetching {' '.join(specs)} needs micromamba, mamba or conda on PATH")
    home = CACHE / "conda-home"
    home.mkdir(exist_ok=True)
    environment = {**os.environ, "HOME": str(home), "MAMBA_ROOT_PREFIX": str(home), "CONDA_PKGS_DIRS": f"{home}/pkgs"}
    with open(home / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        run(
            [client, "create", "-yq", "-p", prefix, "--override-channels", "-c", "conda-forge", *specs], env=environment
        )


def python(version):
    """The path of an interpreter with headers and pip: `python("3.6")`."""
    return conda_env(f"python={version}", "pip") / "bin" / "python"


def bazel(version=BAZEL):
    """The path of a real Bazel that any user can run. Its folder holds no other program, and can go on PATH."""
    prefix = conda_env(f"bazel={version}")

    def make(folder):
        (install_base,) = (path for path in (prefix / "share/bazel/install").iterdir() if path.is_dir())
        # Bazel calls its install corrupt unless the files are dated about ten years ahead.
        ahead = time.time() + 10 * 365 * 86400
        for path in install_base.rglob("*"):
            if path.stat().st_mtime < ahead - 30 * 86400:
                os.utime(path, (ahead, ahead))
        run(["chmod", "-R", "a+rX", prefix / "share/bazel"])
        options = [f"--server_javabase={_java_home(prefix)}", "--max_idle_secs=120", *BAZEL_JVM_OPTIONS]
        folder.mkdir()
        real = prefix / "bin/bazel-real"
        if version == BAZEL:
            archive = _archive_classes([real, f"--install_base={install_base}", *options], prefix, install_base, folder)
            options.append(f"--host_jvm_args=-XX:SharedArchiveFile={archive}")
        text = _LAUNCHER.format(
            prefix=shlex.quote(str(prefix)),
            real=shlex.quote(str(real)),
            options=shlex.join(options),
            base=shlex.quote(str(install_base)),
            own_base=_OWN_BASE if version.startswith("4.") else "",
        )
        (folder / "bazel").write_text(text)
        (folder / "bazel").chmod(0o755)

    key = (version, _LAUNCHER, _OWN_BASE, _JVM_OPTIONS, *(["with archived classes"] if version == BAZEL else []))
    return cached(f"bazel-launcher-{version}", key, make) / "bazel"


def _archive_classes(command, prefix, install_base, folder):
    """Archive the classes that a small build loads. The JVM maps such a file, in place of unpacking them."""
    template, archive = REPOSITORY / "tests/standins/template", folder / "classes.jsa"
    with tempfile.TemporaryDirectory() as scratch:
        workspace, classes = Path(scratch, "workspace"), f"{scratch}/classes"
        shutil.copytree(template / "third_party", workspace / "third_party")
        rules = [line for line in (template / "WORKSPACE.j2").read_text().splitlines() if "third_party/rules_" in line]
        (workspace / "WORKSPACE").write_text("".join(f"{line}\n" for line in rules))
        (workspace / "BUILD").write_text('cc_binary(name = "main", srcs = ["main.c"])\n')
        (workspace / "main.c").write_text("int main() {}\n")
        startup = ["--batch", f"--output_user_root={scratch}", f"--host_jvm_args=-XX:DumpLoadedClassList={classes}"]
        build = ["build", "--experimental_repository_disable_download", "//:main"]
        run([*command, *startup, *build], cwd=workspace, env={"PATH": SYSTEM_PATH, "HOME": scratch, "USER": "tests"})
        dump = ["-Xshare:dump", f"-XX:SharedClassListFile={classes}", f"-XX:SharedArchiveFile={archive}"]
        run([_java_home(prefix) / "bin/java", *dump, "-XX:+UseSerialGC", "-cp", install_base / "A-server.jar"])
    return archive


def _java_home(prefix):
    return (prefix / "bin/java").resolve().parent.parent


def pypi_wheel(requirement, python=SYSTEM_PYTHON):
    """The path of one wheel from PyPI for that interpreter, without its dependencies."""
    (wheel,) = pypi_wheels(requirement, python=python, dependencies=False).glob("*.whl")
    return wheel


def pypi_wheels(*requirements, python=SYSTEM_PYTHON, dependencies=True):
    """A folder with these wheels for that interpreter, for PIP_FIND_LINKS."""
    version = python_version(python)
    # The venv's pip serves the system's Python; an old Python needs its own, as environment markers differ.
    pip = sys.executable if version == python_version(sys.executable) else python
    options = ["--prefer-binary", "--no-cache-dir", *([] if dependencies else ["--no-deps"])]

    def make(folder):
        run([pip, "-m", "pip", "wheel", "-q", *options, "-w", folder, *requirements])

    return cached(f"wheels-{version}-{requirements[0]}", (requirements, version, dependencies), make)


def install_wheels(wheels, site, launcher=()):
    """Install these files, and nothing that they depend on, into a folder for PYTHONPATH."""
    options = ["-q", "--no-deps", "--no-compile", "--target", site]
    return run([*launcher, sys.executable, "-m", "pip", "install", *options, *wheels])


def small_wheels(python=SYSTEM_PYTHON):
    """Folders that stand in for PyPI on a host with no route out."""
    version = python_version(python)
    numpys = [f"numpy{bound}" for bound, pythons in _OLD_NUMPYS.items() if version in SpecifierSet(pythons)]
    return [
        pypi_wheels(*_SMALL_WHEELS, python=python),
        pypi_wheels(*_BARE_WHEELS, python=python, dependencies=False),
        *(pypi_wheels(numpy, python=python) for numpy in numpys),
    ]


@functools.cache
def python_version(python):
    return run([python, "-c", "import sys; print('%d.%d' % sys.version_info[:2])"]).stdout.strip()


def debian_root(suite="bookworm"):
    """A minimal Debian with only what Ansible needs to reach it, as a fleet host's `root`."""
    require_root("debootstrap")

    def make(folder):
        listing = run(["apt-get", "indextargets", "--no-release-info", "--format", "$(REPO_URI)"]).stdout
        mirrors = [uri for uri in listing.split() if uri.endswith("/debian/")]
        require(mirrors, "debootstrap needs a Debian mirror among apt's sources")
        packages = "--include=openssh-server,sudo,python3,ca-certificates"
        environment = {**os.environ, "PATH": SYSTEM_PATH}
        # Its mounts end with the namespace, even if it is killed.
        debootstrap = ["unshare", "--mount", "debootstrap", "--variant=minbase", packages, suite, folder, mirrors[0]]
        run(debootstrap, env=environment, timeout=1800)

    return cached(f"debian-{suite}", suite, make)


def first_release():
    """The collection as it was first released."""
    return release(FIRST_RELEASE)


def release(commit):
    """The collection as it was at this commit."""

    def unpack(folder):
        archive = run(["git", "-C", REPOSITORY, "archive", commit], text=False).stdout
        folder.mkdir()
        run(["tar", "-xC", folder], input=archive, text=False)

    known = run(["git", "-C", REPOSITORY, "cat-file", "-e", commit], check=False)
    require(known.returncode == 0, "an earlier release needs a clone with its history")
    return cached("first-release" if commit == FIRST_RELEASE else "release", commit, unpack)
