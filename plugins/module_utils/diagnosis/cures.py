"""The part of a known failure that the plan uses: when it strikes, and what tffleet does about it beforehand."""

from typing import NamedTuple, Optional, Tuple

from ..records.source import Edit


class When(NamedTuple):
    """Conditions, which must all hold. A span such as `1.4-1.11` or `2.18-` includes its ends, and `-` is any."""

    releases: str = "-"
    compiler: Optional[str] = None  # a kind and a span of its versions, as in `gcc 13-`
    provisioned: bool = False  # the compiler is not the builder's own
    cuda: Optional[str] = None
    pythons: Optional[str] = None
    glibc: Optional[str] = None
    architecture: Optional[str] = None
    feature: Optional[str] = None  # the CPU has it
    setting: Optional[str] = None  # it is on
    config: Optional[str] = None  # the release defines it
    lacks_config: Optional[str] = None
    full_only: bool = False  # tflite_runtime does not have the code


class Fix(NamedTuple):
    """A cure that is applied unasked, and that the plan lists by its name."""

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
    """A case without a cure. tffleet chooses another compiler or CUDA, and refuses a user who names this one."""

    when: When
    in_source: bool = True  # a fork or tf_patches may have mended it, and is then not refused


def everywhere(option: str, *values: str) -> Tuple[str, ...]:
    """Return an option such as `copt` both for the wheel's code and for the tools that the build compiles."""
    return tuple(f"--{side}{option}={value}" for value in values for side in ("", "host_"))
