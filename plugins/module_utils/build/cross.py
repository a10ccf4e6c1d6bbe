"""Describes the distribution's cross compiler to Bazel, so that an x86-64 builder compiles for aarch64.

The programs that run during the build are still compiled by the builder's own GCC, which Bazel finds by itself.
"""

import os
from typing import List, Mapping

from ..home import Home
from ..process import attempt
from ..provision.compiler import CROSS_PREFIX
from ..records.job import Job
from ..storage import write_text

_PACKAGE = "tffleet_cross"
# TensorFlow's config elinux_aarch64 has the same three, with a compiler that it downloads.
OPTIONS = (
    "--cpu=aarch64",
    f"--crosstool_top=//{_PACKAGE}:toolchain",
    "--host_crosstool_top=@bazel_tools//tools/cpp:toolchain",
)
# Bazel wants a path for each, even for those that only coverage would run.
_BINUTILS = ("ar", "cpp", "dwp", "gcov", "ld", "llvm-cov", "nm", "objcopy", "objdump", "strip")
# The flags are those that Bazel gives a GCC on the target itself, so the code is the same whoever builds it.
_RULES = """\
load("@bazel_tools//tools/cpp:unix_cc_toolchain_config.bzl", "cc_toolchain_config")

package(default_visibility = ["//visibility:public"])

cc_toolchain_suite(name = "toolchain", toolchains = {{"aarch64": ":gcc", "aarch64|gcc": ":gcc"}})

filegroup(name = "none")

cc_toolchain(
    name = "gcc",
    toolchain_config = ":config",
    supports_param_files = 1,
    all_files = ":none",
    compiler_files = ":none",
    dwp_files = ":none",
    linker_files = ":none",
    objcopy_files = ":none",
    strip_files = ":none",
)

cc_toolchain_config(
    name = "config",
    cpu = "aarch64",
    compiler = "gcc",
    toolchain_identifier = "aarch64-linux-gnu",
    host_system_name = "local",
    target_system_name = "aarch64-linux-gnu",
    target_libc = "glibc",
    abi_version = "local",
    abi_libc_version = "local",
    tool_paths = {tools!r},
    cxx_builtin_include_directories = {includes!r},
    compile_flags = ["-U_FORTIFY_SOURCE", "-fstack-protector", "-Wall", "-fno-omit-frame-pointer"],
    dbg_compile_flags = ["-g"],
    opt_compile_flags = ["-g0", "-O2", "-D_FORTIFY_SOURCE=1", "-DNDEBUG", "-ffunction-sections", "-fdata-sections"],
    unfiltered_compile_flags = ["-fno-canonical-system-headers", "-Wno-builtin-macro-redefined"] + [
        '-D__%s__="redacted"' % name for name in ["DATE", "TIME", "TIMESTAMP"]
    ],
    link_flags = ["-Wl,-no-as-needed", "-Wl,-z,relro,-z,now", "-pass-exit-codes"],
    opt_link_flags = ["-Wl,--gc-sections"],
    link_libs = ["-lstdc++", "-lm"],
)
"""


def describe_cross_compiler(job: Job, environment: Mapping[str, str]) -> None:
    """Write the toolchain that OPTIONS name into the checkout, if the job has a cross compiler."""
    compiler = job["toolchain"]["compiler"]
    if compiler.get("target"):
        tools = {**{name: CROSS_PREFIX + name for name in _BINUTILS}, "gcc": compiler["path"]}
        rules = _RULES.format(tools=tools, includes=_include_folders(compiler["path"], environment))
        write_text(os.path.join(Home(job["home"]).build(job["id"]).checkout, _PACKAGE, "BUILD"), rules)


def _include_folders(compiler: str, environment: Mapping[str, str]) -> List[str]:
    said = attempt([compiler, "-E", "-v", "-xc++", os.devnull], "/", {**environment, "LC_ALL": "C"}).stderr
    listed = said.partition("#include <...> search starts here:")[2].partition("End of search list.")[0]
    return [os.path.normpath(line.strip()) for line in listed.strip().splitlines()]
