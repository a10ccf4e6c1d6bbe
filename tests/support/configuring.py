"""Runs a stand-in's configure for a job, with CUDA as version headers and no Bazel."""

import os
import subprocess
import sys
from pathlib import Path

_HEADERS = {
    "cuda": "#define CUDA_VERSION {code}\n",
    "cudnn": "#define CUDNN_MAJOR {0}\n#define CUDNN_MINOR {1}\n#define CUDNN_PATCHLEVEL {2}\n",
    "nccl": "#define NCCL_MAJOR {0}\n#define NCCL_MINOR {1}\n#define NCCL_PATCH {2}\n",
    "nvml": "",
}


def installed(folder, name, version):
    parts = [*map(int, version.split(".")), 0, 0][:3]
    header = folder / name / "include" / f"{name}.h"
    header.parent.mkdir(parents=True)
    header.write_text(_HEADERS[name].format(*parts, code=parts[0] * 1000 + parts[1] * 10))
    return {"name": name, "version": ".".join(map(str, parts)), "root": str(folder / name), "headers": True}


def libraries_for(needs, folder):
    """What provisioning would answer."""
    cuda = needs["cuda"]
    if not cuda or cuda["hermetic"]:
        return []
    versions = {"cuda": cuda["version"], "cudnn": cuda["cudnn"]}
    versions |= {name: cuda["version"] for name in needs["cuda_extras"] if name in _HEADERS}
    return [installed(folder, name, version) for name, version in versions.items()]


def configure(path, job, folder):
    """Runs it with stdin closed, and a `bazel` that only tells its version. Returns what it wrote."""
    version = job.toolchain["bazel"]["version"]
    (folder / "bazel").write_text(f"#!/bin/sh\necho 'Build label: {version}'\n")
    (folder / "bazel").chmod(0o755)
    environment = {"PATH": str(folder), **job.configure_env}
    ran = subprocess.run(
        [sys.executable, "-S", "configure.py"],
        cwd=path,
        env=environment,
        preexec_fn=lambda: os.close(0),
        capture_output=True,
        text=True,
    )
    assert ran.returncode == 0, ran.stderr
    return (Path(path) / ".tf_configure.bazelrc").read_text()
