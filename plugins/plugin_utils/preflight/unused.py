"""Settings that the others leave without effect."""

from collections.abc import Iterator

from ...module_utils.environment.layout import OWN_PREFIX
from ...module_utils.records.facts import Facts
from ..problems import Problem
from ..settings.model import Settings
from .transport import is_archive

_OF_CUDA = ("cudnn", "nccl", "cuda_paths", "cuda_capabilities", "cuda_hermetic", "cuda_files")
_OF_AN_INSTALL = ("install_path", "verify_script", "modulefiles", "jupyter_kernel")


def unused_settings(settings: Settings, facts: Facts | None) -> Iterator[Problem]:
    """It is an error where the admin would count on a check or a place that is not there."""
    if settings.source_sha256 and not (settings.wheel or settings.pin or is_archive(settings.source)):
        message = (
            f"tf_source_sha256 is set, and tf_source is no archive, so nothing would be checked: {settings.source}"
        )
        remedy = "Unset it. A git source is pinned by a whole commit hash in tf_version."
        yield Problem("error", "bad-setting", message, remedy)
    if settings.install == "none":
        yield from _without("tf_install is none", _OF_AN_INSTALL, settings)
    elif settings.install not in OWN_PREFIX and settings.install_path:
        message = f"tf_install is {settings.install}, which installs into tf_python and not into tf_install_path."
        yield Problem("error", "bad-setting", message, "Set tf_install to venv, or tf_install_path to auto.")
    # A whole fleet may share these for the sake of its GPU hosts.
    if not settings.cuda and facts and facts["gpus"]:
        yield from _without("tf_cuda is not set", _OF_CUDA, settings)


def _without(because: str, names: tuple[str, ...], settings: Settings) -> Iterator[Problem]:
    if unused := [f"tf_{name}" for name in names if getattr(settings, name)]:
        message = f"{because}, so nothing comes of {', '.join(unused)}."
        yield Problem("warning", "bad-setting", message, "Change the one, or unset the other for this host.")
