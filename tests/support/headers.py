"""The C++ headers of each release, which PyPI's wheels carry along with its Eigen, abseil and ducc."""

import re
import shutil
import sys
import zipfile

from ansible_collections.tffleet.tensorflow.plugins.module_utils.source.debian.apt import KEYRING, Suite, host_mirror
from ansible_collections.tffleet.tensorflow.plugins.module_utils.source.debian.pins import Pin
from tests.support import tools
from tests.support.machine import run

# The last wheel of each series, with a Python that it was made for.
WHEELS = {
    "1.4": ("tensorflow==1.4.0", "3.6"),
    "1.15": ("tensorflow-cpu==1.15.0", "3.7"),
    "2.8": ("tensorflow-cpu==2.8.0", "3.7"),
    "2.13": ("tensorflow-cpu==2.13.1", "3.11"),
    "2.14": ("tensorflow-cpu==2.14.1", "3.11"),
    "2.15": ("tensorflow-cpu==2.15.1", "3.11"),
    "2.16": ("tensorflow-cpu==2.16.2", "3.11"),
    "2.17": ("tensorflow-cpu==2.17.1", "3.11"),
    "2.18": ("tensorflow-cpu==2.18.1", "3.11"),
    "2.19": ("tensorflow-cpu==2.19.1", "3.11"),
    "2.20": ("tensorflow-cpu==2.20.0", "3.11"),
    "2.21": ("tensorflow-cpu==2.21.0", "3.11"),
    "2.22": ("tensorflow-cpu==2.22.1", "3.11"),
}
_PLATFORMS = ("manylinux1", "manylinux2010", "manylinux2014", "manylinux_2_27")
# LLVM, MLIR and the generated tables are most of the bytes, and no test reads them.
_HEADER = re.compile(r"(?:.*/)?tensorflow(?:_core)?/include/(?!.*(?:llvm|mlir|stablehlo|grpc|boringssl))(.*[^/])")


def headers_of(series):
    """The wheel's folder `include`. It is shared, so a test that edits a header does so in a copy."""
    requirement, python = WHEELS[series]

    def make(folder):
        options = ["--no-deps", "--no-cache-dir", "--python-version", python, "-d", folder]
        options += [f"--platform={name}_x86_64" for name in _PLATFORMS]
        run([sys.executable, "-m", "pip", "download", "-q", *options, requirement])
        (wheel,) = folder.glob("*.whl")
        _unpack(wheel, _HEADER, folder)

    return tools.cached(f"headers-{requirement}", (requirement, _HEADER.pattern), make)


def cuda_headers(version):
    """A toolkit of only the headers, which is all that Clang needs to check a kernel."""
    requirements = [
        f"nvidia-cuda-{part}-cu{version.split('.')[0]}=={version}.*" for part in ("runtime", "cccl", "nvcc")
    ]

    def make(folder):
        run([sys.executable, "-m", "pip", "download", "-q", "--no-deps", "--no-cache-dir", "-d", folder, *requirements])
        for wheel in folder.glob("*.whl"):
            _unpack(wheel, re.compile(r"nvidia/\w+/((?:include|nvvm/libdevice)/.*[^/])"), folder)
        if version == "12.2":  # PyPI's CCCL of that version lacks libcu++
            shutil.copytree(
                nvcc(version).parents[1] / "targets/x86_64-linux/include", folder / "include", dirs_exist_ok=True
            )
        for name in ("bin", "lib64"):
            (folder / name).mkdir()
        (folder / "include/curand_mtgp32_kernel.h").touch()  # Clang includes it, and no sample uses it

    return tools.cached(f"cuda-headers-{version}", (requirements, "libcu++"), make)


def nvcc(version):
    specs = ("cuda-nvcc-tools", "cuda-nvcc-dev_linux-64", "cuda-nvvm-impl", "cuda-cudart-dev", "cuda-cccl")
    return tools.conda_env(f"cuda-version={version}", *specs) / "bin/nvcc"


def _unpack(wheel, pattern, folder):
    with zipfile.ZipFile(wheel) as archive:
        for match in filter(None, map(pattern.fullmatch, archive.namelist())):
            (folder / match[1]).parent.mkdir(parents=True, exist_ok=True)
            (folder / match[1]).write_bytes(archive.read(match[0]))
    wheel.unlink()


def debian_13_glibc():
    """A system root with the headers of glibc 2.41."""

    def make(folder):
        suite = Suite("trixie", host_mirror(), str(folder / "apt"), "amd64", KEYRING)
        pins = [Pin("trixie", "Packages", "libc6-dev", "2.41")]
        for path in suite.fetch(suite.find(pins)).values():
            run(["dpkg-deb", "-x", path, folder])
        for kernel in ("linux", "asm-generic", "x86_64-linux-gnu/asm"):
            (folder / "usr/include" / kernel).symlink_to(f"/usr/include/{kernel}")

    return tools.cached("glibc-2.41", "libc6-dev", make)
