"""What tf_system_libs asks of a release, and of the builder."""

import difflib
from collections.abc import Iterator, Sequence

from ...module_utils.provision.system_libraries import LIBRARIES, PYTHON_PACKAGES, plain_name
from ..problems import Problem
from .context import Context

# The build runs it as a program from PATH, so it does not matter which Python Bazel has.
_PROGRAM = "cython"
# It generates its API by importing all of TensorFlow, Lite included, and Bazel's pip does not fetch flatbuffers.
_IMPORTS_FLATBUFFERS = "2.14"


def python_packages_for(names: Sequence[str]) -> list[str]:
    """Those that the build imports from its own environment."""
    return [PYTHON_PACKAGES[name] for name in map(plain_name, names) if name in PYTHON_PACKAGES]


def system_packages_for(names: Sequence[str]) -> list[str]:
    libraries = [f"library:{name}" for name in map(plain_name, names) if name in LIBRARIES]
    return [*libraries, "library:patchelf"] if names else []


def system_lib_problems(context: Context) -> Iterator[Problem]:
    settings, release = context.settings, context.release
    yield from _unimportable(context, "tf_system_libs", settings.system_libs)
    answered = settings.configure_env.get("TF_SYSTEM_LIBS", "").replace(",", " ").split()
    yield from _unimportable(context, "TF_SYSTEM_LIBS in tf_configure_env", answered)
    if not settings.system_libs:
        return
    if "TF_SYSTEM_LIBS" in settings.configure_env:
        message = "tf_configure_env sets TF_SYSTEM_LIBS, and so does tf_system_libs."
        yield Problem("error", "bad-setting", message, "Say it with tf_system_libs alone.")
    if "TF_SYSTEM_LIBS" not in release.variables or context.debian:
        source = "tf_source: debian" if context.debian else f"TensorFlow {release.label}"
        message = f"tf_system_libs is set, and {source} offers no choice of libraries."
        yield Problem("error", "bad-setting", message, "Remove tf_system_libs, and use tf_repositories if need be.")
    elif valid := release.system_libs:
        for name in sorted(set(settings.system_libs) - valid):
            same = [other for other in sorted(valid) if plain_name(other) == plain_name(name)]
            alike = same or difflib.get_close_matches(name, sorted(valid), 1)
            remedy = f"Write {alike[0]}." if alike else f"Choose among {', '.join(sorted(valid))}."
            message = f"tf_system_libs names {name}, which TensorFlow {release.label} cannot take from the system."
            yield Problem("error", "bad-setting", message, remedy)


def _unimportable(context: Context, setting: str, names: Sequence[str]) -> Iterator[Problem]:
    """Bazel's own Python sees no package of the builder's, and the step that imports them is the build's last."""
    release = context.release
    if context.lite or not release.hermetic_python:
        return
    packages = set(PYTHON_PACKAGES) - {_PROGRAM}
    if release.within(_IMPORTS_FLATBUFFERS):
        packages.add("flatbuffers")
    listed = ", ".join(sorted({name for name in names if plain_name(name) in packages}))
    if not listed:
        return
    subject = "the newest known release" if release.assumed else f"TensorFlow {release.label}"
    message = f"{setting} names {listed}, but {subject} builds with Bazel's own Python, "
    message += "which cannot import the builder's Python packages."
    remedy = f"Take {listed} out of {setting}. If Bazel cannot download one, use tf_distdir or tf_repositories."
    if release.assumed:
        yield Problem("warning", "python-dependency", f"{message} The checkout of {release.label} decides.", remedy)
    else:
        yield Problem("error", "python-dependency", message, remedy)
