"""Debian's Slurm on hosts of a fleet. Its packages are unpacked there, so no daemon is installed on this machine."""

import os

from tests.support import tools
from tests.support.machine import run, wait_until

_PACKAGES = ("slurmctld", "slurmd", "slurm-client", "munge")
# A host of the fleet has no cgroups. Jobs in the partition `urgent` preempt those in `build`.
_CONFIGURATION = """ClusterName=fleet
SlurmctldHost={head.name}({head.address})
SlurmUser=root
StateSaveLocation=/var/spool/slurmctld
SlurmdSpoolDir=/var/spool/slurmd
SlurmctldLogFile=/var/log/slurmctld.log
SlurmdLogFile=/var/log/slurmd.log
SlurmdParameters=config_overrides
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
DefMemPerCPU=1000
SchedulerParameters=batch_sched_delay=0,sched_interval=2
PreemptType=preempt/partition_prio
PreemptMode=CANCEL
KillWait=10
MessageTimeout=60
ReturnToService=2
{nodes}
PartitionName=build Nodes=ALL Default=YES MaxTime=12:00:00
PartitionName=urgent Nodes=ALL PriorityTier=2
"""


def start_slurm(head, nodes, cores=2, memory_mb=8000):
    """`head` runs slurmctld, and may be one of the nodes. Slurm prefers the nodes in their order."""
    size = f"CPUs={cores} RealMemory={memory_mb}"
    rows = (f"NodeName={node.name} NodeAddr={node.address} {size} Weight={n}" for n, node in enumerate(nodes, 1))
    text, key = _CONFIGURATION.format(head=head, nodes="\n".join(rows)), os.urandom(128)
    for host in dict.fromkeys([head, *nodes]):
        unpack = 'for deb in "$0"/*.deb; do dpkg-deb --fsys-tarfile "$deb" | tar -xC / --keep-directory-symlink; done'
        host.run(["sh", "-c", unpack, _archives()], root=True)
        host.run('for daemon in /usr/sbin/slurm*-wlm; do ln -sf "$daemon" "${daemon%-wlm}"; done', root=True)
        host.write("/etc/slurm/slurm.conf", text, root=True)
        host.write("/etc/slurm/cgroup.conf", "CgroupPlugin=cgroup/v1\n", root=True)
        host.write("/etc/munge/munge.key", key, mode=0o600, root=True)
        host.run("mkdir -p /run/munge /var/spool/slurm{ctld,d} && munged --force", root=True)
    head.run(["slurmctld"], root=True)
    for node in nodes:
        node.run(["slurmd"], root=True)
    states = ["sinfo", "--noheader", "--Node", "--partition=build", "--format=%T"]
    wait_until(lambda: head.run(states, check=False).stdout.split() == ["idle"] * len(nodes), "Slurm's nodes")


def jobs(host, states="all"):
    """`{"1": "TIMEOUT", "2": "RUNNING"}` for the jobs of tffleet."""
    rows = host.run(["squeue", "--noheader", f"--states={states}", "--format=%i %T %j"]).stdout.splitlines()
    return {number: state for number, state, name in sorted(map(str.split, rows)) if name.startswith("tffleet-")}


def occupy(host, *options):
    """Take a whole node, as another user's job would. Returns its id."""
    sbatch = ["sbatch", "--parsable", "--exclusive", "--output=/dev/null", "--wrap=sleep 3600", *options]
    return host.run(sbatch).stdout.strip()


def _archives():
    """The packages, and whatever they need that this machine lacks."""

    def make(folder):
        (folder / "partial").mkdir(parents=True)
        options = ["-o", f"Dir::Cache::archives={folder}", "-o", "Debug::NoLocking=1", "--no-install-recommends"]
        run(["apt-get", "install", "-qq", "--download-only", *options, *_PACKAGES])

    return tools.cached("deb-slurm", _PACKAGES, make)
