"""Gives the provisioned tools to configure, Bazel and pip: their environment, the linker and a cross compiler."""

import os
import re
from typing import Any, Dict, List, Mapping, Sequence

from ..home import Caches, Home
from ..probe.location import user_name
from ..process import attempt
from ..provision.packages import CROSS_PREFIX
from ..records.job import Job, bazel_version, build_folder, cross_target
from ..storage import write_text
from ..versions import numbers

_NETWORK = re.compile(
    r"(?i:(https?|ftp|all|no)_proxy)|(PIP|UV)_\w+|SSL_CERT_(FILE|DIR)|(REQUESTS|CURL)_CA_BUNDLE|GIT_SSL_\w+|NETRC"
)
_USERS_PIP_FILES = ("~/.config/pip/pip.conf", "~/.pip/pip.conf")

_LINKER_SECONDS = 60

_CROSS_PACKAGE = "tffleet_cross"
# TensorFlow's config elinux_aarch64 has the same three, with a compiler that it downloads.
CROSS_OPTIONS = (
    "--cpu=aarch64",
    f"--crosstool_top=//{_CROSS_PACKAGE}:toolchain",
    "--host_crosstool_top=@bazel_tools//tools/cpp:toolchain",
)
# Bazel wants a path for each, even for those that only coverage would run.
_BINUTILS = ("ar", "cpp", "dwp", "gcov", "ld", "llvm-cov", "nm", "objcopy", "objdump", "strip")


def network_variables(environ: Mapping[str, str], named: Sequence[str]) -> Dict[str, str]:
    """Pick the proxies and mirrors out of a login's variables, with those that tf_network_env has `named`."""
    return {name: value for name, value in environ.items() if name in named or _NETWORK.fullmatch(name)}


def build_environment(job: Job, network: Mapping[str, str]) -> Dict[str, str]:
    """Return the environment of configure, Bazel and packaging. Of the login's, only `network` gets in."""
    return {**_variables_for_bazels_pip(), **_clean_environment(job, network)}


def pip_environment(job: Job, network: Mapping[str, str]) -> Dict[str, str]:
    """Return the same environment with the user's own home, where pip's configuration may name the index."""
    return {**_clean_environment(job, network), "HOME": os.path.expanduser("~")}


def _variables_for_bazels_pip() -> Dict[str, str]:
    """Make the pip that Bazel runs from 2.14 use the same index as every other pip on the builder.

    rules_python would run it with --isolated, which ignores PIP_ variables, and the private HOME hides the user's file.
    """
    own_file = next(filter(os.path.isfile, map(os.path.expanduser, _USERS_PIP_FILES)), None)
    return {
        "RULES_PYTHON_PIP_ISOLATED": "0",
        "PIP_REQUIRE_VIRTUALENV": "0",  # Bazel's Python is in none
        **({"PIP_CONFIG_FILE": own_file} if own_file else {}),
    }


def _clean_environment(job: Job, network: Mapping[str, str]) -> Dict[str, str]:
    home, toolchain = Home(job["home"]), job["toolchain"]
    private = {"HOME": Caches(home).user_home, "TMPDIR": home.build(job["id"]).tmp}
    for folder in private.values():
        os.makedirs(folder, exist_ok=True)
    return {
        **network,
        "USER": user_name(),
        "LANG": "C.UTF-8",
        "PATH": os.pathsep.join(toolchain["path"]),
        "CC": toolchain["compiler"]["path"],
        "PYTHONNOUSERSITE": "1",
        **toolchain["environment"],
        # Bazel's repository rules read some of configure's answers too, as they do in a shell that exported them.
        **job["configure_env"],
        **private,
    }


def network_of(parameters: Mapping[str, Any]) -> Dict[str, str]:
    return network_variables(os.environ, parameters["network_names"])


def linker_options(job: Job, environment: Mapping[str, str]) -> List[str]:
    """Return the options that let lld accept TensorFlow's version scripts, if Bazel will link with lld.

    Bazel takes lld wherever the compiler finds one. From 17 on lld refuses those scripts, because they export the entry
    points of Python 2 too, which no extension defines (tensorflow/tensorflow#62416). A GPU's toolchain chooses its own
    linker, and GNU ld lacks the option before 2.40.
    """
    toolchain = job["toolchain"]
    if cross_target(job):  # the cross toolchain does not ask for lld
        return []
    if any(map(job["recipe"].get, ("cuda", "rocm", "sycl"))) or numbers(bazel_version(job)) < (6,):
        return []
    found = attempt([toolchain["compiler"]["path"], "-fuse-ld=lld", "-Wl,--version"], "/", environment, _LINKER_SECONDS)
    is_lld = found.status == 0 and "LLD" in found.stdout
    return [f"--{option}=-Wl,--undefined-version" for option in ("linkopt", "host_linkopt") if is_lld]


# The flags are those that Bazel gives a GCC on the target itself, so the code is the same whoever builds it.
_CROSS_RULES = """\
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
    """Write the toolchain that CROSS_OPTIONS name into the checkout, if the job cross-compiles.

    The programs that run during the build are still compiled by the builder's own GCC, which Bazel finds by itself.
    """
    compiler = job["toolchain"]["compiler"]
    if cross_target(job):
        tools = {**{name: CROSS_PREFIX + name for name in _BINUTILS}, "gcc": compiler["path"]}
        rules = _CROSS_RULES.format(tools=tools, includes=_include_folders(compiler["path"], environment))
        write_text(os.path.join(build_folder(job).checkout, _CROSS_PACKAGE, "BUILD"), rules)


def _include_folders(compiler: str, environment: Mapping[str, str]) -> List[str]:
    said = attempt([compiler, "-E", "-v", "-xc++", os.devnull], "/", {**environment, "LC_ALL": "C"}).stderr
    listed = said.partition("#include <...> search starts here:")[2].partition("End of search list.")[0]
    return [os.path.normpath(line.strip()) for line in listed.strip().splitlines()]
