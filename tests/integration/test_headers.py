"""What the plan chooses, held against each release's real headers with real compilers.

The compilers come from conda-forge. A distribution's Clang is played by conda-forge's, on the C++ headers of that
distribution's GCC. Only the front end runs, since that is where these failures are.
"""

import shutil
from pathlib import Path
from types import SimpleNamespace
from typing import NamedTuple

import pytest

from ansible_collections.tffleet.tensorflow.plugins.module_utils.build import check_toolchain as samples
from ansible_collections.tffleet.tensorflow.plugins.module_utils.build.check_toolchain import check_toolchain
from ansible_collections.tffleet.tensorflow.plugins.module_utils.build.processes import Failure
from ansible_collections.tffleet.tensorflow.plugins.module_utils.diagnosis.scan import diagnose_text
from ansible_collections.tffleet.tensorflow.plugins.module_utils.diagnosis.signatures import SIGNATURE_NAMED
from ansible_collections.tffleet.tensorflow.plugins.module_utils.errors import FleetError
from ansible_collections.tffleet.tensorflow.plugins.module_utils.home import Home
from ansible_collections.tffleet.tensorflow.plugins.module_utils.provision.compiler import specs_of
from ansible_collections.tffleet.tensorflow.plugins.module_utils.provision.headers import headers_named, write_headers
from ansible_collections.tffleet.tensorflow.plugins.module_utils.source.patches import apply_edits
from ansible_collections.tffleet.tensorflow.plugins.module_utils.versions import numbers
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.release.table import ROWS
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.versions import within
from tests.support import headers, standins, tools
from tests.support.facts import compiler
from tests.support.machine import REPOSITORY, run
from tests.support.preflight import judged
from tests.support.systems import SYSTEMS, plain_request, system

pytestmark = pytest.mark.slow
SAMPLES = REPOSITORY / "tests/data/samples"
RECENT = {row.series: row for row in ROWS if within(row.series, "2.13-")}
CROSS_GCC = 14  # conda-forge has no older one for aarch64 on every mirror


class Build(NamedTuple):
    """All of a plan that decides whether a sample compiles. Systems that agree in it are compiled for once."""

    series: str
    kind: str
    major: int
    libstdcxx: int | None  # the GCC whose headers a distribution's Clang reads
    architecture: str
    cuda: str | None
    capability: str | None
    new_glibc: bool  # nvcc reads the headers of glibc 2.41
    options: tuple[str, ...]
    headers: tuple[str, ...]
    edits: tuple[tuple[tuple[str, str], ...], ...]

    def __str__(self):
        march = next(option for option in self.options if option.startswith("-march="))[7:].partition("+")[0]
        parts = [self.series, f"{self.kind}{self.major}", self.libstdcxx and f"on{self.libstdcxx}", march]
        return "-".join(filter(None, [*parts, self.cuda and f"cuda{self.cuda}", self.new_glibc and "glibc2.41"]))


def build_of(facts, request, without=None):
    """`without` names a signature whose cures are left out."""
    verdict = judged(facts, **request)
    left_out = {fix.name for fix in SIGNATURE_NAMED[without].fixes} if without else set()
    fixes = [fix for fix in verdict.instructions.fixes if fix.name not in left_out]
    gone = [flag for fix in verdict.instructions.fixes if fix not in fixes for flag in (*fix.flags, *fix.cpu_flags)]
    flags = [flag for flag in verdict.instructions.bazel_flags if flag not in gone]
    options = [flag.partition("=")[2] for flag in flags if flag.startswith(("--copt=", "--conlyopt="))]
    kind, is_the_hosts = verdict.compiler["kind"], bool(verdict.compiler["path"] or not facts["conda"])
    return Build(
        series=".".join(request["version"].split(".")[:2]),
        kind=kind,
        major=numbers(verdict.compiler["version"])[0],
        libstdcxx=numbers(facts["compilers"][0]["version"])[0] if kind == "clang" and is_the_hosts else None,
        architecture=facts["architecture"],
        cuda=verdict.cuda and verdict.cuda["version"],
        capability=verdict.cuda and verdict.cuda["capabilities"][0].replace(".", ""),
        new_glibc=bool(verdict.cuda) and is_the_hosts and within(facts["libc"], "2.41-"),
        options=tuple(option for option in options if option not in gone),
        headers=tuple(header for fix in fixes for header in fix.headers),
        edits=tuple(tuple(edit.items()) for fix in fixes for edit in fix.edits),
    )


def default_builds(series):
    builds = set()
    for name in SYSTEMS:
        hosts = [system(name, cpu) for cpu in ("haswell", "raspberry-pi-4")]
        hosts.append(system(name, "neoverse-v2", capability="9.0"))
        for way in ({}, {"conda": False}, {"conda": False, "is_root": False}):
            hosts += [system(name, cpu, **way) for cpu in ("sapphirerapids", "neoverse-v2")]
            hosts += [system(name, "haswell", capability=capability, **way) for capability in ("8.6", "12.0")]
        for facts in hosts:
            request = plain_request(RECENT[series], facts)
            if works(facts, request):
                builds.add(build_of(facts, request))
    return sorted(filter(can_be_played, builds), key=str)


def works(facts, request):
    """A missing Python must not hide a compiler."""
    errors = [problem for problem in judged(facts, **request).problems if problem.severity == "error"]
    return all("has no Python" in problem.message for problem in errors)


def can_be_played(build):
    if build.architecture == "aarch64":
        return (build.major if build.kind == "gcc" else build.libstdcxx or CROSS_GCC) == CROSS_GCC
    return build.kind == "clang" or build.cuda in (None, "12.2", "12.8")  # the nvccs on every mirror


def gcc_prefix(major, architecture="x86_64"):
    if architecture == "aarch64":
        return tools.conda_env(f"gxx_impl_linux-aarch64={CROSS_GCC}", "sysroot_linux-aarch64=2.28")
    return tools.conda_env(*specs_of("gcc", major, "2.36"))


def compiler_of(build):
    triple = f"{build.architecture}-conda-linux-gnu"
    if build.kind == "gcc":
        return [gcc_prefix(build.major, build.architecture) / f"bin/{triple}-g++"]
    command = [tools.conda_env(*specs_of("clang", build.major, "2.36")) / "bin/clang++"]
    if build.libstdcxx or build.architecture == "aarch64":
        prefix = gcc_prefix(build.libstdcxx, build.architecture)
        (folder,) = prefix.glob(f"lib/gcc/{triple}/[0-9]*")
        command += [f"--target={triple}", f"--gcc-install-dir={folder}", f"--sysroot={prefix}/{triple}/sysroot"]
    return command


def include_options(build, folder):
    """The release's headers, behind edited copies of those that the plan edits, and behind tffleet's own."""
    include, edits = headers.headers_of(build.series), [dict(edit) for edit in build.edits]
    for path in (path for edit in edits for path in include.rglob(edit["file"])):
        (folder / path.relative_to(include)).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, folder / path.relative_to(include))
    apply_edits(str(folder), edits)
    (folder / "third_party/gpus/cuda/include").mkdir(parents=True)
    (folder / "third_party/gpus/cuda/include/cusparse.h").touch()  # gpu_prim.h includes it, and uses nothing of it
    folders = [folder, include, include / "external/ducc/src", include / "external/com_google_absl"]
    glibc = headers.debian_13_glibc() if build.new_glibc else None
    system_ = [f"--sysroot={glibc}", f"-idirafter{glibc}/usr/include/x86_64-linux-gnu"] if glibc else []
    return [*(f"-I{path}" for path in folders), *write_headers(str(folder), headers_named(build.headers)), *system_]


def errors_of(build, folder, *sources):
    """What the compiler prints if it refuses the sources, which are read as one file."""
    folder.mkdir(exist_ok=True)
    source = folder / "sample.cc"
    source.write_text("".join(text.read_text() if isinstance(text, Path) else text for text in sources))
    program, *options = [*compiler_of(build), *build.options, *include_options(build, folder), "-w"]
    if not build.cuda:
        command = [program, "-std=c++17", *options, "-fsyntax-only", source]
    elif build.kind == "clang":
        cuda = [f"--cuda-path={headers.cuda_headers(build.cuda)}", f"--cuda-gpu-arch=sm_{build.capability}"]
        command = [program, "-std=c++17", *options, "-xcuda", *cuda, "-DGOOGLE_CUDA=1", "-fsyntax-only", source]
    else:
        command = [headers.nvcc(build.cuda), "-std=c++17", "-x", "cu", f"-arch=sm_{build.capability}", "-w", "-ccbin"]
        command += [program, "-DGOOGLE_CUDA=1", "--expt-relaxed-constexpr", "-ptx", "-o", folder / "sample.ptx", source]
        command += [option if option.startswith("-I") else f"-Xcompiler={option}" for option in options]
    ran = run(command, check=False, timeout=1800)
    return ran.stdout + ran.stderr if ran.returncode else ""


def sources_for(build):
    if build.cuda:
        return [SAMPLES / "kernel.cu.cc"]
    return [
        samples.ABSEIL,
        samples.EIGEN,
        *([SAMPLES / "ducc.cc"] if within(build.series, "2.15-") else []),
    ]


@pytest.mark.parametrize("series", RECENT)
def test_what_the_plan_chooses_compiles(series, tmp_path):
    builds = default_builds(series)
    errors = {str(build): errors_of(build, tmp_path / str(build), *sources_for(build)) for build in builds}
    assert {build.architecture for build in builds} == {"x86_64", "aarch64"} and any(build.cuda for build in builds)
    assert {name: text for name, text in errors.items() if text} == {}


def with_clang(name, version, **more):
    facts = system(name, "haswell", **more)
    return facts | {"compilers": [*facts["compilers"], compiler(version, "clang")]}


GPU, RTX_50 = system("debian-12", "haswell", capability="8.6"), system("debian-12", "haswell", capability="12.0")
NVCC = {"cuda": "12.8", "compiler": "gcc"}
# The signature, the host and the request, and the source that shows the failure.
CURES = [
    ("eigen-fp16", system("ubuntu-24.04"), {"version": "2.15.1"}, samples.EIGEN),
    ("eigen-fp16", system("debian-12"), {"version": "2.16.2", "compiler": "gcc"}, samples.EIGEN),
    ("eigen-fp16", system("ubuntu-24.04"), {"version": "2.19.1", "compiler": "gcc"}, samples.EIGEN),
    ("eigen-fp16", system("ubuntu-24.04"), {"version": "2.21.0"}, samples.EIGEN),
    ("cstdint", system("fedora-42"), {"version": "2.16.2", "compiler": "gcc"}, samples.ABSEIL),
    ("cstdint", with_clang("fedora-42", "18.1.8"), {"version": "2.19.1"}, samples.ABSEIL),
    ("noinline", GPU, {"version": "2.14.1", "cuda": True}, SAMPLES / "kernel.cu.cc"),
    ("variadic", GPU, {"version": "2.15.1", "cuda": True}, SAMPLES / "kernel.cu.cc"),
    ("cub-load", RTX_50, {"version": "2.19.1", "cuda": True}, SAMPLES / "kernel.cu.cc"),
    ("cub-load", RTX_50, {"version": "2.19.1", **NVCC}, SAMPLES / "kernel.cu.cc"),
    (
        "float128",
        with_clang("debian-13", "18.1.8", capability="8.6"),
        {"version": "2.19.1", "cuda": True},
        "#include <limits>\n",
    ),
    ("nvcc-intrinsics", GPU, {"version": "2.15.1", "cuda": "12.2", "compiler": "gcc"}, SAMPLES / "kernel.cu.cc"),
    ("sinpi", system("debian-13", "haswell", capability="12.0"), {"version": "2.20.0", **NVCC}, "#include <cmath>\n"),
]


@pytest.mark.parametrize(
    ("name", "facts", "request_", "source"), CURES, ids=[f"{c[0]}-{c[2]['version']}" for c in CURES]
)
def test_a_cure_works_and_without_it_the_failure_has_its_signature(name, facts, request_, source, tmp_path):
    assert errors_of(build_of(facts, request_), tmp_path / "cured", source) == ""
    log = errors_of(build_of(facts, request_, without=name), tmp_path / "plain", source)
    assert SIGNATURE_NAMED[name].advice in [finding["remedy"] for finding in diagnose_text(log)], log


@pytest.mark.parametrize("version", ["2.17.1", "2.22.1"])
def test_what_is_refused_for_ducc_fails(version, tmp_path):
    build = build_of(system("fedora-42", "haswell"), {"version": version, "compiler": "gcc"})
    assert diagnose_text(errors_of(build, tmp_path, SAMPLES / "ducc.cc"))[0]["remedy"] == SIGNATURE_NAMED["ducc"].advice


@pytest.mark.parametrize(("name", "sample"), [("new-warning", "pointer.c"), ("neon-conversion", "vectors.cc")])
def test_the_cures_for_gcc_on_arm_work(name, sample):
    def errors(without):
        build = build_of(system("debian-13", "graviton2"), {"version": "2.18.1", "compiler": "gcc"}, without)
        language = "-xc" if sample.endswith(".c") else "-xc++"
        return run(
            [*compiler_of(build), language, *build.options, "-fsyntax-only", SAMPLES / sample], check=False
        ).stderr

    assert "error:" not in errors(None)
    assert diagnose_text(errors(name))[0]["remedy"] == SIGNATURE_NAMED[name].advice


LIBRARY = 'cc_library(name = "{}", hdrs = glob(["**"]), includes = {}, visibility = ["//visibility:public"])\n'


def test_the_checks_before_a_compile_find_an_unknown_releases_failure(tmp_path):
    """A release of the future has the Eigen of 2.16, so no row foresees that it fails for this CPU."""
    folder, include = Home(str(tmp_path)).build("a1"), headers.headers_of("2.16")
    checkout, eigen, abseil = Path(folder.checkout), tmp_path / "eigen_archive", tmp_path / "com_google_absl"
    for repository, name in ((eigen, "Eigen"), (eigen, "unsupported"), (abseil, "absl")):
        shutil.copytree(include / name, repository / name)
        (repository / "WORKSPACE").touch()
    (eigen / "BUILD").write_text(LIBRARY.format("eigen3", ["."]))
    (abseil / "BUILD").write_text(LIBRARY.format("rest", []))
    for package, name in (("container", "flat_hash_map"), ("strings", "str_format")):
        rule = LIBRARY.format(name, []).replace("includes = []", 'deps = ["//:rest"]')
        (abseil / "absl" / package / "BUILD.bazel").write_text(rule)
    standins.write_checkout("2.17.0", checkout)  # for the rules that Bazel would download
    with open(checkout / "WORKSPACE", "a") as workspace:
        workspace.writelines(f'local_repository(name = "{path.name}", path = "{path}")\n' for path in (eigen, abseil))
    for unused in (".bazelrc", ".bazelversion", "third_party/python_runtime/BUILD"):
        (checkout / unused).unlink(missing_ok=True)
    job = {"package": "tensorflow", "version": "2.30.0", "recipe": {}, "toolchain": {"compiler": compiler()}}
    startup = [tools.bazel(), f"--output_base={folder.output_base}", "--nohome_rc"]

    def bazel_with(*options):
        def build(command, targets, _=None):
            offline = ["--experimental_repository_disable_download", "--cxxopt=-std=c++17", "--force_pic"]
            ran = run([*startup, *command, *offline, *options, *targets], cwd=checkout, check=False, timeout=1800)
            if ran.returncode:
                raise Failure(diagnose_text(ran.stderr))

        return SimpleNamespace(run=build)

    try:
        bazel_with().run(["build", "--nobuild"], ["@eigen_archive//:all", "@com_google_absl//:all"])
        with pytest.raises(FleetError) as refusal:
            check_toolchain(bazel_with("--copt=-march=sapphirerapids"), job, folder, print)
        assert SIGNATURE_NAMED["eigen-fp16"].remedy in refusal.value.remedy
        check_toolchain(bazel_with("--copt=-march=haswell"), job, folder, print)
    finally:
        run([*startup, "shutdown"], cwd=checkout)
