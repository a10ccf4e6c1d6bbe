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


def stored_job(folder: BuildFolder) -> Optional[Job]:
    job: Optional[Job] = read_replaceable(folder.job, JOB_FORMAT)
    return job


def identity(job: Optional[Job]) -> Optional[str]:
    """Equal for jobs that make the same wheel. Two inventories may have different names for one builder."""
    ignored = ("builder", "notes", "cpu_flags")
    return digest_of({name: value for name, value in job.items() if name not in ignored}) if job else None


def write_options(folder: BuildFolder, job: Job) -> None:
    """Other users are kept out of the build's folder if a secret will stand in its files."""
    given = {name: job.get(name) for name in ("recipe", "configure_env", "bazel_flags", "constraints", "companions")}
    if public(given) != given:
        os.makedirs(folder.root, exist_ok=True)
        mode = stat.S_IMODE(os.stat(folder.root).st_mode)
        closed = stat.S_IRWXO if group_of(folder.root) else stat.S_IRWXO | stat.S_IRWXG
        if mode & closed:
            os.chmod(folder.root, mode & ~closed)
    write_text(folder.bazelrc, lines_for("build", job["bazel_flags"]))


def record_configured(folder: BuildFolder, job: Job) -> None:
    write_json(folder.job, job)
    write_json(folder.configured, _fingerprint(folder, job))


def is_configured(folder: BuildFolder, job: Job) -> bool:
    return bool(read_replaceable(folder.configured, _FORMAT) == _fingerprint(folder, job))


def require_configured(folder: BuildFolder, job: Job) -> None:
    """Bazel takes an emptied rc file without a word, and would build another wheel than was asked for."""
    write_options(folder, job)
    if not is_configured(folder, job):
        raise not_configured(f"{folder.configured} or {folder.answers}", folder)


def not_configured(files: str, folder: BuildFolder) -> FleetError:
    return FleetError(
        "unknown",
        f"{folder.root} holds no configured build: {files} is missing or damaged.",
        "Run `tffleet build`, or the roles source and configure first. What was compiled is kept.",
    )


def _fingerprint(folder: BuildFolder, job: Job) -> Dict[str, object]:
    """A checkout that was made anew has lost configure's file."""
    has_job = identity(stored_job(folder)) == identity(job)
    files = digest_of([text_of(folder.answers), text_of(folder.bazelrc), has_job])
    return {"format": _FORMAT, "job": identity(job), "files": files}
