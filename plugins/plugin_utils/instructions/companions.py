"""Says which version of TensorFlow I/O's two wheels fits a release, what rules them out, and how they are compiled."""

from collections.abc import Collection, Iterator, Sequence

from ..cpu.flags import portable_options
from ..release import table
from ..release.known import Release
from ..settings.model import Settings

IO, GCS = "tensorflow_io", "tensorflow_io_gcs_filesystem"


def io_version_for(release: Release) -> str | None:
    return next((version for span, version in table.IO_VERSIONS.items() if release.within(span)), None)


def io_version_of(settings: Settings, release: Release) -> str | None:
    return settings.io_version or io_version_for(release)


def companions_for(wanted: Collection[str]) -> list[str]:
    """tensorflow_io requires the other at exactly its own version."""
    return [IO, GCS] if IO in wanted else [GCS] if wanted else []


def obstacles(settings: Settings, release: Release) -> Iterator[tuple[str, str]]:
    """Yield each reason why TensorFlow I/O cannot be built against this TensorFlow, with its remedy."""
    if settings.package != "tensorflow":
        yield f"TensorFlow I/O needs the full TensorFlow, not {settings.package}.", "Set tf_package to tensorflow."
        return
    if settings.monolithic or "--config=monolithic" in portable_options(settings.bazel_flags):
        # tensorflow/io#1532
        yield "TensorFlow I/O links libtensorflow_framework, which a monolithic build lacks.", "Remove tf_monolithic."
    if not io_version_of(settings, release) and not release.assumed:
        yield f"No TensorFlow I/O is known to build against TensorFlow {release.label}.", "Name one in tf_io_version."


def io_options(settings: Settings, cpu_flags: Sequence[str]) -> list[str]:
    """Return Bazel's options for I/O. Its config `optimization` assumes SSE4.2 or AVX, and its rc hides progress."""
    copts = (f"--copt={flag}" for flag in cpu_flags)
    return ["--compilation_mode=opt", "--show_progress", *copts, *portable_options(settings.io_bazel_flags)]
