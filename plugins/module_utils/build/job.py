"""Stores a build's job, with the record that it has passed the checks before a compile."""

import os
import stat
from typing import Dict, Optional

from ..errors import FleetError
from ..files import text_of
from ..group import group_of
from ..home import BuildFolder
from ..records.job import JOB_FORMAT, Job
from ..redaction import public
from ..storage import digest_of, read_replaceable, write_json, write_text
from .bazelrc import lines_for

_FORMAT = 1
_MAY_HOLD_SECRETS = ("recipe", "configure_env", "bazel_flags", "constraints", "companions")


def identity(job: Job) -> str:
    """Return a digest that is equal for jobs that make the same wheel."""
    # Two inventories may have different names for one builder, and the others only describe the rest of the job.
    ignored = ("builder", "notes", "cpu_flags")
    return digest_of({name: value for name, value in job.items() if name not in ignored})


def stored_identity(folder: BuildFolder) -> Optional[str]:
    """Return the identity of the job as it was written, since the folder's other records name it by that."""
    stored = read_replaceable(folder.job, JOB_FORMAT)
    return identity(stored) if stored else None


def write_options(folder: BuildFolder, job: Job) -> None:
    """Write the recipe's bazelrc. Other users are kept out of the folder if a secret will stand in it."""
    given = {name: value for name, value in job.items() if name in _MAY_HOLD_SECRETS}
    if public(given) != given:
        os.makedirs(folder.root, exist_ok=True)
        mode = stat.S_IMODE(os.stat(folder.root).st_mode)
        closed = stat.S_IRWXO if group_of(folder.root) else stat.S_IRWXO | stat.S_IRWXG
        if mode & closed:
            os.chmod(folder.root, mode & ~closed)
    write_text(folder.bazelrc, lines_for("build", job["bazel_flags"]))


def record_configured(folder: BuildFolder, job: Job) -> None:
    write_json(folder.job, job)
    write_json(folder.configured, _fingerprint(folder))


def is_configured(folder: BuildFolder) -> bool:
    """Tell whether the stored job and the files with its options are still those that passed the checks."""
    return bool(read_replaceable(folder.configured, _FORMAT) == _fingerprint(folder))


def require_configured(folder: BuildFolder, job: Job) -> None:
    """Refuse to go on with damaged options: Bazel would take an empty rc file and build another wheel."""
    write_options(folder, job)
    if not is_configured(folder):
        raise not_configured(f"{folder.configured} or {folder.answers}", folder)


def not_configured(files: str, folder: BuildFolder) -> FleetError:
    return FleetError(
        "unknown",
        f"{folder.root} holds no configured build: {files} is missing or damaged.",
        "Run `tffleet build`, or the roles source and configure first. What was compiled is kept.",
    )


def _fingerprint(folder: BuildFolder) -> Dict[str, object]:
    job = stored_identity(folder)
    # A checkout that was made anew has lost configure's answers.
    files = digest_of([text_of(folder.answers), text_of(folder.bazelrc), job is not None])
    return {"format": _FORMAT, "job": job, "files": files}
