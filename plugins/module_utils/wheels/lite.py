"""Packs Lite's interpreter as tflite_runtime, with the checkout's own setup script."""

import os
import re
import shutil
from typing import Dict, Optional, Sequence

from ..errors import FleetError
from ..process import run
from ..records.job import cross_target
from ..storage import write_text
from .commands import TOOL_SECONDS, PackagingContext, run_logged

_EXTENSION = "bazel-bin/tensorflow/lite/python/interpreter_wrapper/_pywrap_tensorflow_interpreter_wrapper.so"
# Under tensorflow/lite. Where a row has several places, releases differ.
_SETUP_SCRIPT = ("tools/pip_package/setup_with_binary.py", "tools/pip_package/setup_with_bazel.py")
_INTERPRETER = ("python/interpreter.py",)
_OPTIONAL_MODULES = (
    ("python/metrics/metrics_interface.py", "python/metrics_interface.py"),
    ("python/metrics/metrics_portable.py", "python/metrics_portable.py"),
)
_LINKED = re.compile(r"^\s*(\S+) => (.+?)(?: \(0x[0-9a-f]+\))?$", re.MULTILINE)


def package_lite(context: PackagingContext) -> str:
    """Make the wheel, and return the folder that holds it."""
    job, project = context.job, os.path.join(context.scratch, "project")
    package, lite = os.path.join(project, "tflite_runtime"), os.path.join(context.checkout, "tensorflow", "lite")
    versions = f"__version__ = {job['version']!r}\n__git_version__ = {job['origin']['revision']!r}\n"
    write_text(os.path.join(package, "__init__.py"), versions)
    shutil.copyfile(_required_file(lite, _SETUP_SCRIPT), os.path.join(project, "setup.py"))
    extension = os.path.realpath(_required_file(context.checkout, [_EXTENSION]))
    modules = [_required_file(lite, _INTERPRETER), *(_first_file(lite, places) for places in _OPTIONAL_MODULES)]
    for path in filter(None, modules):
        shutil.copyfile(path, os.path.join(package, os.path.basename(path)))
    shutil.copyfile(extension, os.path.join(package, os.path.basename(_EXTENSION)))
    _bundle_libraries(extension, package, context)
    # The setup script would leave out names like libfarmhash.so.0, but it packs all that lies in its build folder.
    shutil.copytree(package, os.path.join(context.scratch, "lib", "tflite_runtime"))
    build = ["build", "--build-lib", os.path.join(context.scratch, "lib")]
    environment = {**context.environment, "PROJECT_NAME": job["package"], "PACKAGE_VERSION": job["version"]}
    # The tag stays linux_*. A manylinux tag would promise that it runs on any CPU of the architecture.
    argv = [job["toolchain"]["python"]["path"], "setup.py", *build, "bdist_wheel"]
    target = cross_target(job)
    argv += [f"--plat-name=linux_{target}"] if target else []
    run_logged(argv, project, environment, context.log)
    return os.path.join(project, "dist")


def _bundle_libraries(extension: str, package: str, context: PackagingContext) -> None:
    """Copy what the extension loads from Bazel's output. TensorFlow links it to look in its own folder too."""
    linked_by = _linked_for_target if cross_target(context.job) else _linked
    bundled = {name: path for name, path in linked_by(extension, context).items() if "/_solib_" in path}
    for name, path in bundled.items():
        shutil.copyfile(path, os.path.join(package, name))
        notice = _debian_copyright(os.path.realpath(path), name)
        if notice:
            shutil.copyfile(notice, os.path.join(package, f"{name}.copyright"))
    linked = linked_by(os.path.join(package, os.path.basename(_EXTENSION)), context)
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


def _linked(library: str, context: PackagingContext) -> Dict[str, str]:
    """Return the path of each library that the loader takes for this one, or `not found`, by its name."""
    # A host that runs the wheel does not have the builder's LD_LIBRARY_PATH.
    plain = {"PATH": context.environment.get("PATH", os.defpath), "LC_ALL": "C"}
    remedy = "Check that the builder has ldd, and that tf_bazel_flags does not build for another platform."
    return dict(_LINKED.findall(run(["ldd", library], "wheel-not-supported", remedy, env=plain, timeout=TOOL_SECONDS)))


def _linked_for_target(library: str, context: PackagingContext) -> Dict[str, str]:
    """Work out what ldd would say of a cross-compiled library, which this host cannot load.

    The cross compiler knows where the target system's libraries are.
    """

    def ask(*argv: str) -> str:
        plain = {**context.environment, "LC_ALL": "C"}
        return run(argv, "missing-tool", "Run `tffleet provision`.", env=plain, timeout=TOOL_SECONDS)

    dynamic = ask("readelf", "--dynamic", "--wide", library)
    searched = ":".join(re.findall(r"\((?:RPATH|RUNPATH)\).*\[(.*)\]", dynamic)).split(":")
    folders = [folder.replace("$ORIGIN", os.path.dirname(library)) for folder in searched]
    linked = {}
    for name in re.findall(r"\(NEEDED\).*\[(.*)\]", dynamic):
        systems = ask(context.job["toolchain"]["compiler"]["path"], f"-print-file-name={name}").strip()
        places = [*(os.path.join(folder, name) for folder in folders), systems]
        linked[name] = _first_file("/", list(filter(os.path.isabs, places))) or "not found"
    return linked


def _debian_copyright(library: str, name: str) -> Optional[str]:
    """Find the copyright file that a library's licence asks to travel with it.

    For example, libfarmhash.so.0 comes from the package libfarmhash0.
    """
    return _first_file(library.rsplit("/usr/lib/", 1)[0], [f"usr/share/doc/{name.replace('.so.', '')}/copyright"])


def _first_file(folder: str, places: Sequence[str]) -> Optional[str]:
    return next(filter(os.path.isfile, (os.path.join(folder, place) for place in places)), None)


def _required_file(folder: str, places: Sequence[str]) -> str:
    path = _first_file(folder, places)
    if path is None:
        message = f"{os.path.join(folder, places[0])} is missing, and tflite_runtime is made from it."
        raise FleetError("wrong-build-target", message, "Set tf_version to 2.3 or later, or change tf_package.")
    return path
