"""Packs Lite's interpreter as tflite_runtime, with the checkout's own setup script."""

import os
import re
import shutil
from typing import Dict, Optional, Sequence

from ..errors import FleetError
from ..process import run
from ..records.job import cross_target
from ..storage import write_text
from .commands import TOOL_SECONDS, Workshop, run_logged

_EXTENSION = "bazel-bin/tensorflow/lite/python/interpreter_wrapper/_pywrap_tensorflow_interpreter_wrapper.so"
# Under tensorflow/lite. Where a row has several places, releases differ.
_SETUP_SCRIPT = ("tools/pip_package/setup_with_binary.py", "tools/pip_package/setup_with_bazel.py")
_INTERPRETER = ("python/interpreter.py",)
_OPTIONAL_MODULES = (
    ("python/metrics/metrics_interface.py", "python/metrics_interface.py"),
    ("python/metrics/metrics_portable.py", "python/metrics_portable.py"),
)
_LINKED = re.compile(r"^\s*(\S+) => (.+?)(?: \(0x[0-9a-f]+\))?$", re.MULTILINE)


def package_lite(workshop: Workshop) -> str:
    job, project = workshop.job, os.path.join(workshop.scratch, "project")
    package, lite = os.path.join(project, "tflite_runtime"), os.path.join(workshop.checkout, "tensorflow", "lite")
    versions = f"__version__ = {job['version']!r}\n__git_version__ = {job['origin']['revision']!r}\n"
    write_text(os.path.join(package, "__init__.py"), versions)
    shutil.copyfile(_required(lite, _SETUP_SCRIPT), os.path.join(project, "setup.py"))
    extension = os.path.realpath(_required(workshop.checkout, [_EXTENSION]))
    modules = [_required(lite, _INTERPRETER), *(_first(lite, places) for places in _OPTIONAL_MODULES)]
    for path in filter(None, modules):
        shutil.copyfile(path, os.path.join(package, os.path.basename(path)))
    shutil.copyfile(extension, os.path.join(package, os.path.basename(_EXTENSION)))
    _bundle_libraries(extension, package, workshop)
    # The setup script would leave out names like libfarmhash.so.0, but it packs all that lies in its build folder.
    shutil.copytree(package, os.path.join(workshop.scratch, "lib", "tflite_runtime"))
    build = ["build", "--build-lib", os.path.join(workshop.scratch, "lib")]
    environment = {**workshop.environment, "PROJECT_NAME": job["package"], "PACKAGE_VERSION": job["version"]}
    # The tag stays linux_*. A manylinux tag would promise that it runs on any CPU of the architecture.
    argv = [job["toolchain"]["python"]["path"], "setup.py", *build, "bdist_wheel"]
    target = cross_target(job)
    argv += [f"--plat-name=linux_{target}"] if target else []
    run_logged(argv, project, environment, workshop.log)
    return os.path.join(project, "dist")


def _bundle_libraries(extension: str, package: str, workshop: Workshop) -> None:
    """Copy what the extension loads from Bazel's output. TensorFlow links it to look in its own folder too."""
    linked_by = _linked_for_target if cross_target(workshop.job) else _linked
    bundled = {name: path for name, path in linked_by(extension, workshop).items() if "/_solib_" in path}
    for name, path in bundled.items():
        shutil.copyfile(path, os.path.join(package, name))
        notice = _debian_copyright(os.path.realpath(path), name)
        if notice:
            shutil.copyfile(notice, os.path.join(package, f"{name}.copyright"))
    linked = linked_by(os.path.join(package, os.path.basename(_EXTENSION)), workshop)
    lost = [
        name
        for name, path in sorted(linked.items())
        if path == "not found" or (name in bundled and not os.path.samefile(os.path.dirname(path), package))
    ]
    if lost:
        raise FleetError(
            "wheel-not-supported",
            f"Once installed, the wheel would not find {', '.join(lost)}.",
            "Set tf_monolithic, and take options that link other libraries out of tf_bazel_flags.",
        )


def _linked(library: str, workshop: Workshop) -> Dict[str, str]:
    # A host that runs the wheel does not have the builder's LD_LIBRARY_PATH.
    plain = {"PATH": workshop.environment.get("PATH", os.defpath), "LC_ALL": "C"}
    remedy = "Check that the builder has ldd, and that tf_bazel_flags does not build for another platform."
    return dict(_LINKED.findall(run(["ldd", library], "wheel-not-supported", remedy, env=plain, timeout=TOOL_SECONDS)))


def _linked_for_target(library: str, workshop: Workshop) -> Dict[str, str]:
    """What ldd would say of a library that this host cannot load. The cross compiler has the system's libraries."""

    def ask(*argv: str) -> str:
        plain = {**workshop.environment, "LC_ALL": "C"}
        return run(argv, "missing-tool", "Run `tffleet provision`.", env=plain, timeout=TOOL_SECONDS)

    dynamic = ask("readelf", "--dynamic", "--wide", library)
    searched = ":".join(re.findall(r"\((?:RPATH|RUNPATH)\).*\[(.*)\]", dynamic)).split(":")
    folders = [folder.replace("$ORIGIN", os.path.dirname(library)) for folder in searched]
    linked = {}
    for name in re.findall(r"\(NEEDED\).*\[(.*)\]", dynamic):
        systems = ask(workshop.job["toolchain"]["compiler"]["path"], f"-print-file-name={name}").strip()
        places = [*(os.path.join(folder, name) for folder in folders), systems]
        linked[name] = _first("/", list(filter(os.path.isabs, places))) or "not found"
    return linked


def _debian_copyright(library: str, name: str) -> Optional[str]:
    """Their licences ask that it travels with them. libfarmhash.so.0 comes from the package libfarmhash0."""
    return _first(library.rsplit("/usr/lib/", 1)[0], [f"usr/share/doc/{name.replace('.so.', '')}/copyright"])


def _first(folder: str, places: Sequence[str]) -> Optional[str]:
    return next(filter(os.path.isfile, (os.path.join(folder, place) for place in places)), None)


def _required(folder: str, places: Sequence[str]) -> str:
    path = _first(folder, places)
    if path is None:
        message = f"{os.path.join(folder, places[0])} is missing, and tflite_runtime is made from it."
        raise FleetError("wrong-build-target", message, "Set tf_version to 2.3 or later, or change tf_package.")
    return path
