"""Defines the rows of the tables of known failures. docs/contributing/diagnosis.md says how to add one."""

from enum import IntEnum
from typing import NamedTuple, Optional, Tuple

from ..records.source import Edit


class When(NamedTuple):
    """All of these conditions must hold. A span such as `1.4-1.11` or `2.18-` includes its ends, and `-` is any."""

    releases: str = "-"
    compiler: Optional[str] = None  # a kind and a span of its versions, as in `gcc 13-`
    provisioned: bool = False  # the compiler is not the builder's own
    cuda: Optional[str] = None
    pythons: Optional[str] = None
    glibc: Optional[str] = None
    architecture: Optional[str] = None
    feature: Optional[str] = None  # the CPU has it
    setting: Optional[str] = None  # it is on
    system_lib: Optional[str] = None  # tf_system_libs names it
    config: Optional[str] = None  # the release defines it
    lacks_config: Optional[str] = None
    full_only: bool = False  # tflite_runtime does not have the code


class Fix(NamedTuple):
    """The plan applies a fix unasked, and lists it by its name."""

    name: str
    when: When = When()
    source: str = ""  # the public report, where it is not the signature's
    flags: Tuple[str, ...] = ()  # options of Bazel
    replaces_config: Optional[str] = None
    cpu_flags: Tuple[str, ...] = ()  # they follow the CPU's own
    commits: Tuple[str, ...] = ()
    diff: Optional[str] = None
    edits: Tuple[Edit, ...] = ()
    bazel: Optional[str] = None
    sysroot: Optional[str] = None
    lld: bool = False
    headers: Tuple[str, ...] = ()  # of provision.headers.HEADERS
    programs: Tuple[str, ...] = ()  # of provision.packages.PROGRAMS


class Refusal(NamedTuple):
    """A failure has no fix. tffleet chooses another compiler or CUDA, and refuses a user who names this one."""

    when: When
    in_source: bool = True  # a fork or tf_patches may have mended it, and is then not refused


def everywhere(option: str, *values: str) -> Tuple[str, ...]:
    """Return an option such as `copt` both for the wheel's code and for the tools that the build compiles."""
    return tuple(f"--{side}{option}={value}" for value in values for side in ("", "host_"))


GITHUB = "https://github.com/"
ISSUES = GITHUB + "tensorflow/tensorflow/issues/"
PULLS = GITHUB + "tensorflow/tensorflow/pull/"
BAZEL_ISSUES = GITHUB + "bazelbuild/bazel/issues/"
EASYBUILD = GITHUB + "easybuilders/easybuild-easyconfigs/blob/develop/easybuild/easyconfigs/t/TensorFlow/TensorFlow-"
CONDA_FORGE = GITHUB + "conda-forge/tensorflow-feedstock/tree/main/recipe/patches"
SPACK = GITHUB + "spack/spack-packages/tree/develop/repos/spack_repo/builtin/packages/py_tensorflow"

CUDA_LIBRARY = r"lib(cudart|cudnn|cublas|cufft|curand|cusolver|cusparse|cupti|nccl|nvinfer|nvrtc|nvJitLink)"
CUDA_PART = r"(cuda|CUDA|cudnn|cuDNN|cublas|cufft|curand|cusolver|cusparse|cupti|nccl|NCCL|nvcc|libdevice)"

# Whose code raised an exception, by the file that its traceback ends in. That is "" where the log shows no traceback.
IN_TENSORFLOW = r"^$|-packages/(tensorflow\w*|tensorboard|(tf_)?keras\w*|tflite_runtime)/|\.runfiles/"
IN_A_PACKAGE = r"^$|-packages/|\.runfiles/"
NOT_IN_A_PACKAGE = r"^(?!.*-packages/)"


class Rank(IntEnum):
    """A rank says how much a line tells of the root cause. From HINT on, it counts only if no better one was seen."""

    STARVED = 0  # a tool without memory or disk goes on to print anything
    SPECIFIC = 1
    BROAD = 2  # a whole family of faults, of which some have a signature of their own
    HINT = 3  # usually this cause, but also the side effect of others
    MESSAGE = 4  # the compiler's, the linker's or a Bazel rule's own words
    EXCEPTION = 5
    TOOL = 6
    ACTION = 7  # Bazel says which action failed
    SUMMARY = 8


class Signature(NamedTuple):
    """A signature describes one fault. Where two of a rank match one line, the earlier row counts."""

    name: str
    cause: str
    # Each matches within one line, and is valid for both Python and `grep -E`. Alternatives go inside a group.
    patterns: Tuple[str, ...]
    wrong: str
    remedy: str
    source: Optional[str]  # the public report; None only where the cause is not known
    example: str  # a log in your own words, of which this is the first finding
    rank: Rank = Rank.SPECIFIC
    # For a warning: the causes of which it is the real reason. It counts only if the log fails with one of them.
    explains: Tuple[str, ...] = ()
    despite_noise: bool = False  # it is a failure even where it is printed as a warning
    given: Optional[str] = None  # a pattern for another line, without which this one is harmless
    unless: Optional[str] = None  # a pattern for another line, with which this one is harmless
    raised_in: Optional[str] = None  # a pattern for the file whose code raised the exception
    overrules: Tuple[str, ...] = ()  # causes whose remedies are for another tool than the one that this line shows
    # Where the request foretells it, the plan applies a cure, or else keeps away from it.
    fixes: Tuple[Fix, ...] = ()
    refusals: Tuple[Refusal, ...] = ()

    @property
    def advice(self) -> str:
        return f"{self.wrong} {self.remedy}" + (f" See {self.source}" if self.source else "")


class Recovery(NamedTuple):
    """A line that matches this shows that an earlier failure was overcome."""

    causes: Optional[Tuple[str, ...]]  # None for all
    pattern: str
