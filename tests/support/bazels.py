"""Mirrors of Bazel's releases, filled with real Bazels from npm and conda-forge.

Where neither has a version, the nearest real one answers to that version's name.
"""

import hashlib
import os
import shlex
import shutil
import tarfile

from tests.support import tools
from tests.support.machine import run

_NEAREST = {
    "0.5.4": "0.17.2",
    "0.15.0": "0.17.2",
    "3.7.1": "4.2.2",
    "3.7.2": "4.2.2",
    "4.2.1": "4.2.2",
    "6.1.0": "6.5.0",
    "7.7.0": "7.7.1",
}
_POSING = """#!/bin/sh
[ "$*" = --version ] && exec echo bazel {version}
exec {real} "$@"
"""
# Debian's has no version, and its options stand in the system's rc file, which tffleet does not read.
_DEBIANS = """#!/bin/sh
case "$*" in --version | *' version') exec printf 'bazel {version}\\nBuild label: {version}\\n' ;; esac
export JAVA_HOME=/usr/lib/jvm/default-java
exec /usr/bin/bazel-4 --install_base=/usr/share/bazel --trust_install_base {options} "$@"
"""


def is_from_conda(version):
    return int(_NEAREST.get(version, version).split(".")[0]) >= 4


def program(version):
    """The path of the real Bazel that serves for a version."""
    real = _NEAREST.get(version, version)
    return tools.bazel(real) if is_from_conda(version) else _from_npm(real)


def mirror(*versions):
    """A folder for tf_bazel_mirror."""
    programs = {version: program(version) for version in versions}

    def make(folder):
        for version, real in programs.items():
            is_itself = version not in _NEAREST and not is_from_conda(version)  # conda-forge's needs its launcher
            script = _POSING.format(version=version, real=shlex.quote(str(real)))
            content = real.read_bytes() if is_itself else script.encode()
            _publish(folder / version / f"bazel-{version}-linux-x86_64", content)

    return tools.cached(f"bazel-mirror-{versions[0]}", (programs, _POSING), make)


def arm_mirror(version):
    """A folder for tf_bazel_mirror, in which the host's package bazel-bootstrap, 4.2.3, answers for that version."""
    script = _DEBIANS.format(version=version, options=shlex.join(tools.BAZEL_JVM_OPTIONS)).encode()
    name = f"{version}/bazel-{version}-linux-arm64"
    return tools.cached(f"bazel-mirror-arm64-{version}", script, lambda folder: _publish(folder / name, script))


def _publish(release, content):
    release.parent.mkdir(parents=True)
    release.write_bytes(content)
    release.with_name(f"{release.name}.sha256").write_text(hashlib.sha256(content).hexdigest())


def _from_npm(version):
    """Bazel's own team published its official binaries there, up to 2.1."""
    folders = [] if shutil.which("npm") else [str(tools.conda_env("nodejs") / "bin")]
    environment = {**os.environ, "PATH": os.pathsep.join([*folders, os.environ["PATH"]])}

    def make(folder):
        folder.mkdir()
        run(["npm", "pack", "--cache", "cache", f"@bazel/bazel-linux_x64@{version}"], cwd=folder, env=environment)
        (package,) = folder.glob("*.tgz")
        with tarfile.open(package) as archive:
            (folder / "bazel").write_bytes(archive.extractfile(f"package/bazel-{version}-linux-x86_64").read())
        (folder / "bazel").chmod(0o755)
        package.unlink()
        shutil.rmtree(folder / "cache")

    return tools.cached(f"bazel-npm-{version}", version, make) / "bazel"
