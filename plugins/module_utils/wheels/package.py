"""Turns what Bazel has built into a wheel, checks it, and adds the builder's libraries that it loads."""

import os
import re
import shutil
import zipfile
from typing import Callable, Dict, Iterable, Iterator, List, Mapping, Match

from ..errors import FleetError
from ..files import is_inside, matching, names_in, text_of
from ..process import run
from ..records.job import Job, build_folder
from ..storage import write_text
from .commands import TOOL_SECONDS, PackagingContext, run_logged
from .lite import package_lite

_PIP_PACKAGE = "bazel-bin/tensorflow/tools/pip_package"

_WHEEL_NAME = re.compile(
    r"(?P<name>[^-]+)-(?P<version>[^-]+)(-[0-9][^-]*)?-(?P<python>[^-]+)-(?P<abi>[^-]+)-[^-]+\.whl"
)
_WRONG_WHEEL_REMEDY = (
    "Take what renames the wheel or picks its Python out of tf_bazel_flags, tf_configure_env and tf_patches."
)

_LIBRARIES_FOLDER = "tensorflow_libraries"
_PRIVATE_SUFFIX = "-tensorflow.so"
# Every host has these, or gets them with its Python or its CUDA, and a second copy would clash.
_THE_HOSTS_OWN = re.compile(
    r"(ld-linux.*|ld64|lib(c|m|mvec|dl|rt|pthread|util|resolv|anl|gcc_s|stdc\+\+|python.*|nv(?!me).*|nccl"
    r"|cu(da|dart|blas|blasLt|dnn.*|fft|pti|rand|solver|sparse)))\.so"
)
_LIBRARY_REMEDY = "Run `tffleet provision`, or take the library out of tf_system_libs."

_IO_SCRIPT = "tffleet_setup.py"  # beside setup.py, which finds its files by its own path
_PYTHONS = re.compile(r"""(\bpython_requires\s*=\s*["'])([^"']*)""")


def package_wheel(job: Job, environment: Mapping[str, str], log: str, destination: str) -> str:
    """Return the wheel's path in `destination`. The tools' output is added to the file `log`."""
    folder = build_folder(job)
    # build_pip_package copies gigabytes into TMPDIR, which elsewhere may be small or in memory.
    scratch = os.path.join(folder.root, "packaging")
    context = PackagingContext(job, folder.checkout, scratch, {**environment, "TMPDIR": scratch}, log)
    shutil.rmtree(scratch, ignore_errors=True)
    os.makedirs(scratch)
    try:
        wheel = checked_wheel(_PACKAGINGS[job["packaging"]](context), job)
        if job["system_libs"]:
            wheel = with_libraries(wheel, context)
        os.makedirs(destination, exist_ok=True)
        # The mode is not copied, since Bazel's outputs are read-only.
        return shutil.copyfile(wheel, os.path.join(destination, os.path.basename(wheel)))
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def _by_script(context: PackagingContext) -> str:
    wheels = os.path.join(context.scratch, "wheels")
    script = os.path.join(context.checkout, _PIP_PACKAGE, "build_pip_package")
    run_logged([script, wheels], context.checkout, context.environment, context.log)
    return wheels


def _by_target(context: PackagingContext) -> str:
    return os.path.join(context.checkout, _PIP_PACKAGE, "wheel_house")


# Each returns the folder that holds the wheel.
_PACKAGINGS = {"script": _by_script, "wheel": _by_target, "lite": package_lite}


def checked_wheel(folder: str, job: Job) -> str:
    """Return the folder's one wheel, if it is the one that the job asked for."""
    names = [name for name in names_in(folder) if name.endswith(".whl")]
    if len(names) != 1:
        found = ", ".join(names) or "none"
        raise FleetError(
            "wheel-not-supported", f"The build must make one wheel, and made {found}.", _WRONG_WHEEL_REMEDY
        )
    path = os.path.join(folder, names[0])
    faults = list(_faults(path, job))
    if faults:
        raise FleetError("wheel-not-supported", f"The build made {names[0]}: {'; '.join(faults)}.", _WRONG_WHEEL_REMEDY)
    return path


def _faults(path: str, job: Job) -> Iterator[str]:
    parts = _WHEEL_NAME.fullmatch(os.path.basename(path))
    if not parts:
        yield "that is not a wheel's name"
        return
    if parts["name"].lower() != job["package"]:
        yield f"its name is not {job['package']}"
    # A local version, such as +lab, is the same release.
    if _comparable(parts["version"]) != _comparable(job["version"]):
        yield f"its version is not {job['version']}"
    abi = job["toolchain"]["python"]["abi"]
    if abi not in parts["abi"].split("."):
        yield f"its ABI is not {abi}"
    if not zipfile.is_zipfile(path):
        yield "it is not a zip file"


def _comparable(version: str) -> str:
    return re.sub(r"[-_]", "", version.split("+")[0].lower())


def with_libraries(wheel: str, context: PackagingContext) -> str:
    """Copy the builder's libraries that a wheel loads into it, so that no host has to install them.

    Return the path of the new wheel, which has the same name, or `wheel` itself if that loads none.
    """
    python = context.job["toolchain"]["python"]["path"]
    unpacked, packed = (os.path.join(context.scratch, name) for name in ("unpacked", "packed"))
    # The wheel tool's own `unpack` loses the files' modes.
    run_logged(["unzip", "-q", wheel, "-d", unpacked], context.scratch, context.environment, context.log)
    copied = [name for path in _programs_in(unpacked) for name in _copy_libraries_of(path, unpacked, context)]
    if not copied:
        return wheel
    os.makedirs(packed)
    command = [python, "-m", "wheel", "pack", "--dest-dir", packed, unpacked]
    run_logged(command, context.scratch, context.environment, context.log)
    (made,) = matching(packed, "*.whl")
    return made


def _programs_in(folder: str) -> List[str]:
    paths = (os.path.join(parent, name) for parent, _, names in os.walk(folder) for name in names)
    return sorted(filter(_is_elf, paths))


def _is_elf(path: str) -> bool:
    with open(path, "rb") as file:
        return file.read(4) == b"\x7fELF"


def _copy_libraries_of(program: str, unpacked: str, context: PackagingContext) -> List[str]:
    dynamic = _output_of(["readelf", "--dynamic", "--wide", program], context)
    needed = re.findall(r"\(NEEDED\).*\[(.*)\]", dynamic)
    libraries = _host_libraries_of(program, unpacked, context) if needed else {}
    if libraries.keys().isdisjoint(needed):
        return []
    # pip moves what lies under NAME.data/purelib to the top.
    top = re.match(r"[^/]+\.data/(pure|plat)lib/|", os.path.relpath(program, unpacked))
    folder = os.path.join(unpacked, top.group() if top else "", _LIBRARIES_FOLDER)
    os.makedirs(folder, exist_ok=True)
    renaming = [word for name in libraries for word in ("--replace-needed", name, _private_name(name))]
    for name, path in libraries.items():
        copy = os.path.join(folder, _private_name(name))
        if not os.path.exists(copy):
            shutil.copyfile(path, copy)
            for change in (["--set-soname", _private_name(name)], renaming, ["--set-rpath", "$ORIGIN"]):
                _output_of(["patchelf", *change, copy], context)
    own = re.search(r"\((RPATH|RUNPATH)\).*\[(.*)\]", dynamic)
    paths = [f"$ORIGIN/{os.path.relpath(folder, os.path.dirname(program))}", *filter(None, [own and own.group(2)])]
    keep_kind = ["--force-rpath"] if own and own.group(1) == "RPATH" else []
    os.chmod(program, os.stat(program).st_mode | 0o200)
    for change in (renaming, [*keep_kind, "--set-rpath", ":".join(paths)]):
        _output_of(["patchelf", *change, program], context)
    return list(libraries)


def _private_name(library: str) -> str:
    """A process loads one library of a name. Under its own, a copy of OpenSSL would take the place of Python's."""
    return library.replace(".so", _PRIVATE_SUFFIX, 1)


def copied_libraries(members: Iterable[str]) -> List[str]:
    """Return the builder's own names of the libraries that `with_libraries` has put among a wheel's members."""
    parts = (member.split("/")[-2:] for member in members)
    return [part[1].replace(_PRIVATE_SUFFIX, ".so", 1) for part in parts if part[0] == _LIBRARIES_FOLDER and part[1]]


def _host_libraries_of(program: str, unpacked: str, context: PackagingContext) -> Dict[str, str]:
    """Return the path of each library that the loader takes from this host, directly or not, by name."""
    loaded = re.findall(r"^\s*(\S+) => (/.*) \(0x", _output_of(["ldd", program], context), re.MULTILINE)
    return {
        name: path
        for name, path in loaded
        if "/" not in name and not _THE_HOSTS_OWN.match(name) and not is_inside(path, unpacked)
    }


def _output_of(argv: List[str], context: PackagingContext) -> str:
    return run(
        argv, "missing-tool", _LIBRARY_REMEDY, context.scratch, {**context.environment, "LC_ALL": "C"}, TOOL_SECONDS
    )


def package_companion(package: str, checkout: str, destination: str, run_python: Callable[[List[str]], None]) -> None:
    """Turn what Bazel has built of TensorFlow I/O into one of its wheels."""
    write_text(os.path.join(checkout, _IO_SCRIPT), for_newer_pythons(text_of(os.path.join(checkout, "setup.py"))))
    # setuptools would pack the other project's files from here too.
    shutil.rmtree(os.path.join(checkout, "build"), ignore_errors=True)
    project = package.replace("_", "-")
    run_python(
        [_IO_SCRIPT, "-q", "bdist_wheel", "--data", "bazel-bin", "--project", project, "--dist-dir", destination]
    )
    # setup.py is content to find no library.
    if not any(map(_has_library, matching(destination, f"{package}-*.whl"))):
        message = f"setup.py made no wheel of {package} that holds a compiled library."
        raise FleetError("wrong-build-target", message, "Check tf_io_source and tf_io_version.")


def for_newer_pythons(script: str) -> str:
    """Take the upper bound off `python_requires`. It only tells which Pythons existed at the release."""

    def lifted(match: Match[str]) -> str:
        return match.group(1) + ",".join(part for part in match.group(2).split(",") if not part.strip().startswith("<"))

    return _PYTHONS.sub(lifted, script)


def _has_library(wheel: str) -> bool:
    with zipfile.ZipFile(wheel) as archive:
        return any(name.endswith(".so") for name in archive.namelist())
