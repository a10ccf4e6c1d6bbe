"""What would stop a builder's batch jobs before Slurm is asked."""

from collections.abc import Iterator

from ...module_utils.build.slurm import reserved_in
from ...module_utils.records.facts import Facts
from ..problems import Problem
from ..settings.model import Settings


def slurm_problems(facts: Facts | None, settings: Settings) -> Iterator[Problem]:
    if not settings.slurm:
        return
    if reserved := reserved_in(settings.slurm):
        message = (
            f"tf_slurm has {', '.join(reserved)}, and a build must be one job on this cluster that tffleet follows."
        )
        yield Problem("error", "bad-setting", message, "Take that out of tf_slurm.")
    if settings.build_hours:
        message = "tf_slurm and tf_build_hours are both set, and a paused job would hold its cores for nothing."
        yield Problem("error", "bad-setting", message, "Unset tf_build_hours here, or put --begin=19:00 in tf_slurm.")
    if facts and not facts.get("sbatch", True):
        remedy = "Put Slurm's commands on the PATH of SSH sessions there, or unset tf_slurm for this host."
        yield Problem("error", "missing-tool", "tf_slurm is set, and this host has no sbatch.", remedy)
