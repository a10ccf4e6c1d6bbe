"""Lists what the tools print when they fail, when they recover, and when they only seem to fail."""

from .known import compiler, configure, download, gpu, imports, install, linker, machine, parts, unrecognised
from .rows import Recovery

SIGNATURES = (
    *gpu.SIGNATURES,  # first, since a GPU's lack of memory reads much like the machine's
    *machine.SIGNATURES,
    *download.SIGNATURES,
    *configure.SIGNATURES,
    *compiler.SIGNATURES,
    *linker.SIGNATURES,
    *parts.SIGNATURES,
    *install.SIGNATURES,
    *imports.SIGNATURES,
    *unrecognised.SIGNATURES,
)
SIGNATURE_NAMED = {signature.name: signature for signature in SIGNATURES}

RECOVERIES = (
    Recovery(None, r"Build completed successfully"),
    # configure asks again after a wrong answer.
    Recovery(("cuda-not-found", "unsupported-compute-capability"), r"^Configuration finished"),
    # pip falls back to setup.py, or to an older release.
    Recovery(("python-dependency", "download-failed"), r"^Successfully installed "),
    Recovery(("compile-error", "unknown"), r"Running setup\.py install for .*done"),
)

# Lines that never show a failure, whatever they quote.
NOISE = (
    # After indentation, or what a journal, a container or a CI system puts before each line.
    r"^ *([A-Z][a-z]{2} +[0-9]+ [0-9:]+ \S+ )?((\S*[0-9:]\S*|\[[^]]*\]) +){0,4}"
    r"(WARNING|INFO|DEBUG|DEPRECATION|SUBCOMMAND|[Ww]arning|W|hint|note):",
    r"^\S+( \S+)?: (warning|note|remark)( #\S+)?:",
    r"Warning: ",
    r"(^|: )[IW]([0-9]{4} [0-9:.]+ +[0-9]+)? \S+:[0-9]+\] ",
    r"^ *[0-9]* +\| ",  # the source that a compiler quotes
    r'^ +[\w:.>-]+\(.*".*[;,]$',  # as nvcc and old compilers quote it, without a margin
    r"^ +(raise|except|return|print|if|LOG|VLOG|CHECK\w*)\b",
    r"ERROR: pip.s dependency resolver does not currently",
    r"ERROR: \S+ \S+ (has requirement|requires) .*(incompatible|not installed)",
    r"ERROR: ld\.so: object .* ignored",
    r"fatal: [Nn]ot a git repository",  # TensorFlow asks git for its version even in an archive
    r"failed call to cuInit",  # a GPU wheel on a host without one
    r"HadoopFileSystem load error",
    r"Unable to register cu\w+ factory",
)
