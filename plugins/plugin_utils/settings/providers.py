"""Settings that say where tools come from."""

from dataclasses import dataclass

from .schema import setting


@dataclass(frozen=True)
class ProviderSettings:
    """Where tools come from"""

    home: str | None = setting(None, "text", "tffleet's own folder on the host, on a local disk.")
    bazel_mirror: str | None = setting(None, "text", "A mirror of Bazel's releases, with files at `URL/VERSION/FILE`.")
    debian_mirror: str | None = setting(None, "text", "The mirror for `tf_source: debian`. By default the host's own.")
    debian_snapshot: str = setting(
        "https://snapshot.debian.org", "text", "Debian's snapshot archive, for files that the mirror no longer has."
    )
    distdir: tuple[str, ...] = setting((), "list", "Folders on the builder with archives that Bazel would download.")
    bundle: str | None = setting(None, "path", "A folder from `tffleet bundle`, for a builder with no internet.")
    cuda_provider: str = setting(
        "auto", "text", "Where missing CUDA libraries come from.", choices=("auto", "system", "conda", "pypi")
    )
    cuda_files: tuple[str, ...] = setting((), "list", "NVIDIA's .deb, .rpm or archive files to take CUDA from.")
    network_env: dict[str, str] = setting(
        {}, "mapping", "Proxies and mirrors for git, pip, conda and Bazel: `https_proxy`, `PIP_INDEX_URL`.", secret=True
    )
