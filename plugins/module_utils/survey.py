"""Gathers a host's facts. It changes nothing."""

import os
from typing import Any, Mapping, Optional, Sequence

from .build.status import read_statuses
from .files import text_of
from .home import Home
from .install.facts import choose_python, closed_pythons, read_installs, read_unnamed
from .probe import machine
from .probe.cuda import find_cuda, find_gpus
from .probe.location import resolve_build_home, resolve_home, user_name
from .probe.pythons import find_pythons
from .probe.tools import conda_client, find_bazels, find_compilers, resolve_compiler
from .provision.packages import missing_packages
from .records.facts import FACTS_FORMAT, Facts


def survey(
    home_setting: Optional[str],
    pythons: Sequence[str],
    compilers: Sequence[str],
    cuda_paths: Sequence[str],
    environments: Mapping[str, Any],
) -> Facts:
    home, build_home = Home(resolve_home(home_setting)), Home(resolve_build_home(home_setting))
    cpuinfo = text_of("/proc/cpuinfo")
    all_pythons, all_compilers = find_pythons(home), find_compilers(build_home)
    named_pythons = {
        request: choose_python(request, home, all_pythons, environments) for request in pythons or ["python3"]
    }
    installs = read_installs(home, environments, named_pythons)
    driver, gpus, driver_fault = find_gpus(home)
    return {
        "format": FACTS_FORMAT,
        "hostname": os.uname().nodename,
        "user": user_name(),
        "is_root": os.geteuid() == 0,
        "home": home.root,
        "build_home": build_home.root,
        "architecture": os.uname().machine,
        "cpuinfo": machine.common_cpuinfo(cpuinfo),
        "cores": machine.usable_cores(),
        "mhz": machine.megahertz(cpuinfo),
        "memory_mb": machine.usable_memory_mb()[0],
        "disk_mb": machine.free_mb(build_home.root),
        "tmp_mb": machine.free_mb(os.environ.get("TMPDIR") or "/tmp"),
        "os": machine.operating_system(),
        "libc": machine.libc_version(),
        "libstdcxx": machine.libstdcxx_version(),
        "pythons": all_pythons,
        "named_pythons": named_pythons,
        "closed_pythons": closed_pythons(home, environments, named_pythons),
        "compilers": all_compilers,
        "named_compilers": {
            request: resolve_compiler(request, build_home, all_compilers) for request in ("gcc", *compilers)
        },
        "bazels": find_bazels(build_home),
        "conda": conda_client(home.root),
        "missing_packages": missing_packages([python for python in named_pythons.values() if python]),
        "driver": driver,
        "driver_fault": driver_fault,
        "gpus": gpus,
        "cuda_paths": list(cuda_paths),
        "cuda": find_cuda(home, cuda_paths),
        "builds": read_statuses(build_home),
        "slurmd": machine.runs_slurmd(),
        "sbatch": machine.has_sbatch(),
        "installs": installs,
        "unnamed": read_unnamed(home, installs),
    }
