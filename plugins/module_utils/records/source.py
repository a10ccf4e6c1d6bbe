"""Says where a build's source comes from, and describes the checkout that was made of it."""

from typing import Dict, List, Optional

from .base import TypedDict


class Patch(TypedDict):
    name: str
    text: Optional[str]  # a patch file's content
    commit: Optional[str]  # or a commit to cherry-pick


class Edit(TypedDict):
    file: str  # a name without a folder: every file of that name is edited
    pattern: str  # a regular expression
    replacement: str


class _SourceLater(TypedDict, total=False):
    edits: List[Edit]  # made after the patches, which were written for the source without them
    architecture: Optional[str]  # the target's, if it is not the builder's. Debian's libraries are fetched for it


class Source(_SourceLater):
    kind: str  # git, archive or debian
    location: str
    ref: str  # tf_version: 2.8.0 also finds the tag v2.8.0
    sha256: Optional[str]
    patches: List[Patch]
    refresh: bool
    shallow: bool  # whether a git source is fetched without its history
    debian_mirror: Optional[str]
    debian_snapshot: Optional[str]
    bundled: Optional[str]  # where tf_bundle has put a repository or archive that stands in for the location


class Origin(TypedDict):
    """This is what a source resolved to."""

    kind: str
    location: str  # without credentials
    ref: str
    revision: str  # the commit, or the archive's SHA-256
    patches: List[str]  # commits, and the SHA-256 of patch files


class Checkout(TypedDict):
    path: str
    origin: Origin
    # The text of the files that say how to build it, by their paths. A file that it lacks has no key.
    files: Dict[str, str]


class ControllerCopy(TypedDict):
    """The controller has this at the source's path, for a builder that lacks it."""

    sha256: Optional[str]  # of an archive: the builder may have been sent it before
    sent: Optional[str]  # where on the builder the archive, or a bundle of the repository, now lies
