"""What the tools print when they fail, one row a message.

A pattern matches within one line, and is valid for both Python and `grep -E`. Alternatives go inside a group, and
some literal text stays outside every group: the scanner looks for that text first.
"""

from typing import NamedTuple, Optional, Tuple

# How much a line says about the root cause. Lower comes first; from HINT on, a rank counts only if no better was seen.
STARVED = 0  # a tool without memory or disk goes on to print anything
SPECIFIC = 1
HINT = 2  # usually this cause, but also the side effect of others
COMPILER_MESSAGE = 3
FAILED_ACTION = 4
EXCEPTION = 5
FAILED = 6


class Signature(NamedTuple):
    cause: str
    rank: int
    pattern: str
    # For a warning: the causes of which it is the real reason. It counts only if the log fails with one of them.
    explains: Tuple[str, ...] = ()


class Recovery(NamedTuple):
    """A line which shows that an earlier failure was overcome."""

    causes: Optional[Tuple[str, ...]]  # None for all
    pattern: str


def _rows(cause: str, rank: int, *patterns: str) -> Tuple[Signature, ...]:
    return tuple(Signature(cause, rank, pattern) for pattern in patterns)


_CUDA_LIBRARY = r"lib(cuda|cudart|cudnn|cublas|cufft|curand|cusolver|cusparse|cupti|nccl|nvinfer|nvrtc|nvJitLink)\w*"
_CUDA_PART = r"(cuda|CUDA|cudnn|cuDNN|cublas|cufft|curand|cusolver|cusparse|cupti|nccl|NCCL|nvcc|libdevice|NvInfer)"

SIGNATURES = (
    *_rows(
        "disk-full",
        STARVED,
        r"No space left on device",
        r"Disk quota exceeded",
        r"(not|n.t have) enough (free |disk )+space",
        r"rror.*(disk full|ENOSPC)",
    ),
    *_rows(
        "out-of-memory",
        STARVED,
        r"error: Killed",
        r"error: unable to execute command: Killed",
        r"terminated with signal 9 .Killed",
        r"rror.*died due to signal 9",
        r"failed:? \((Killed|Exit 137|Exit -9|Signal 9)\)",
        r"failed.*(Process terminated by signal 9|exited with status 137)",
        r"(^|[0-9] +)Killed( *$|  +\S)",
        r"(: |^|] |cgroup )[Oo]ut of memory( allocating|: Kill|\.?$)",
        r" memory exhausted",
        r"Cannot allocate memory",
        r"(lang\.OutOfMemory|^ *Memory|: Memory)Error(:|$)",
        r"(ran|Bazel is|blaze is) out of memory",
        r"insufficient memory for the Java Runtime",
        r"Native memory allocation .*failed",
        r"ould not reserve enough space for .*heap",
        r"(instance of '|what\(\): +)std::bad_alloc",
    ),
    *_rows("out-of-memory", HINT, r"Server terminated abruptly", r"exit (code|status):? 137"),
    *_rows(
        "compiler-crash",
        SPECIFIC,
        r"(internal compiler e|Internal Compiler E)rror(:| \()",
        r"error: (Segmentation fault|Bus error|Aborted) signal terminated program",
        r"error: unable to execute command: (Segmentation fault|Aborted|Bus error|Illegal instruction)",
        r"error: ld terminated with signal (4|6|7|11) ",
        r"fatal error: error in backend",
        r"\): internal error",
        r"The bug is not reproducible",
        r"rror +: '\w+' died (due to signal|with status 0x)",
        r"(Compiling|compilation of rule|Linking) .* failed:? \((Segmentation fault|Aborted|Bus error|Exit 139)\)",
    ),
    *_rows("compiler-crash", HINT, r"frontend command failed (due to signal|with exit code (134|139))"),
    *_rows(
        "bazel-version",
        SPECIFIC,
        r"Please (upgrade|downgrade) your bazel installation",
        r"ERROR: The project you.re trying to build requires Bazel",
        r"[Bb]azel version.*[,;] expected at (least|most)",
        r"ERROR.*Unrecognized option: --(experimental|incompatible|noincompatible|noexperimental|enable|noenable)_",
        r"ERROR.*--(experimental|incompatible|noincompatible|enable|noenable)_\S+ :: Unrecognized option",
        r"The native (http_archive|new_http_archive|git_repository) rule is deprecated",
        r"ERROR.*(WORKSPACE file is disabled|flag --incompatible_\w+=false)",
        r"ERROR.*name '(http_archive|new_http_archive|git_repository|set)' is not defined",
    ),
    *_rows(
        "download-failed",
        SPECIFIC,
        r"rror downloading \[",
        r"ERROR.*(Checksum was \w+ but wanted|All mirrors are down|download is disabled|Unknown host: )",
        r"rror.*(Checksum was \w+ but wanted|All mirrors are down|download is disabled|Unknown host: )",
        r"PKIX path (building|validation) failed",
        r"ERROR.*(java\.net\.\w+Exception|javax\.net\.ssl|Error (cloning repository|accessing registry))",
        r"rror extracting .*(Unexpected end|[Tt]runcated|EOF|not in the .gz|Not in GZIP)",
        r"rror running .git (fetch|clone)",
        r"wget: unable to resolve host",
        r"fatal: unable to (access '|connect to |look up )",
        r"fatal: (early EOF|[Tt]he remote end hung up unexpectedly)",
        r"error: RPC failed",
        r"ould not (resolve (host|proxy)|download Bazel|fetch URL)",
        r"ERROR: Could not install packages due to .*(Connection|Max retries|SSL|[Pp]roxy)",
        r"(ReadTimeout|Proxy|SSL|URL|CondaHTTP|\.HTTP|\.Connection)Error:",
        r"ERROR: (THESE PACKAGES DO NOT MATCH THE HASHES|HTTP error [0-9]+)",
        r"E: Failed to fetch ",
        r"curl: \((5|6|7|18|22|28|35|56|60)\) ",
    ),
    *_rows(
        "compiler-too-new-for-cuda",
        SPECIFIC,
        r"rror.*unsupported (GNU|clang) version",
        r"error: #error.*(gcc|clang) versions? .* (not supported|unsupported)",
        r"nvcc fatal +: .*host compiler.* not supported",
    ),
    # What nvcc says of newer system headers. Only its own front end writes a line number in brackets.
    *_rows(
        "compiler-too-new-for-cuda",
        HINT,
        r"\): error: identifier .(_Float[0-9]+x?|__builtin_\w+|__ieee128). is undefined",
        r"std_function\.h:[0-9:]+ error: parameter packs not expanded",
    ),
    *_rows(
        "cuda-not-found",
        SPECIFIC,
        r"No library found under: .*lib(cu|nccl|nv)",
        rf"ould not find any \S*{_CUDA_PART}",
        rf"[Cc]annot find (cuda library |-l)?\S*{_CUDA_PART}",
        rf"Invalid path to {_CUDA_PART}",
        rf"Cuda Configuration Error: .*(find|found|does not exist|does not match|{_CUDA_PART})",
        r"Inconsistent CUDA toolkit path",
        r"rror: Invalid CUDA setting",
        r"rror: Invalid \w*(CUDA|CUDNN|NCCL|TENSORRT)_(VERSION|\w*PATHS?) setting",
        r"rror.*The supported (CUDA|CUDNN|NCCL) versions are",
        r"rror.*(No library found under|[Ff]ailed to run find_cuda_config)",
        rf"fatal error: .?\S*{_CUDA_PART}\w*\.h(: No such file|. file not found)",
        r"nvcc: (command )?not found",
    ),
    *_rows(
        "unsupported-compute-capability",
        SPECIFIC,
        r"nsupported (CUDA )?gpu (architecture|code)",
        r"fatal +: (Value '(sm|compute)_\w+' is not defined|Unknown arch name|SM version specified)",
        r"Invalid compute capabilit",
        r"ERROR: TensorFlow only supports.* compute capabilit",
        r"error: GPU arch \w+ is supported by CUDA versions",
        r"no kernel image is available for execution",
        r"rror.*CUDA_ERROR_NO_BINARY_FOR_GPU",
    ),
    *_rows(
        "compiler-unsupported-flag",
        SPECIFIC,
        r"error: (unrecognized (command.line option|argument (in|to) option|option)|unknown (argument|target CPU))",
        r"error: (unsupported (option|argument)|unknown warning option|the clang compiler does not support)",
        r"error: (bad|unknown|invalid) (value|feature modifier) .*-(march|mtune|mcpu|std)",
        r"error: .*-Werror=.*no option",
        r"Error: (no such instruction|unsupported instruction|unknown (mnemonic|architectur|cpu)|bad register name)",
        r"Error: selected processor does not support",
        r"Error: (operand (type|size) mismatch|unknown pseudo-op|invalid instruction suffix)",
        r"error: attribute.*target.* is unknown",
        r"(as|ld|ld\.gold|ld\.bfd): unrecognized option",
        r"ld(\.gold|\.bfd)?: \S+: unknown option",
        r"nvcc fatal +: (Unknown option|Value .c\+\+\w+. is not defined)",
    ),
    *_rows(
        "python-dependency",
        SPECIFIC,
        r"Error: No module named .?(numpy|keras|six|mock|enum|wheel|setuptools|packaging|requests|distutils|pip)",
        r"env: \S*python[0-9.]*\S*: No such file",
        r"python[0-9.]*: (command )?not found",
        r"fatal error: .?(Python|pyconfig|numpy/\w+|\S*/pyconfig)\.h(: No such file|. file not found)",
        r"error: .*(PyUFuncGenericFunction|PyArray_Descr.* has no member|no member named .* in ._PyArray_Descr)",
        r"error: invalid command .bdist_wheel",
        r"rror.*Could not find (requirements_lock|.?python)",
        r"(Error|libraries): libpython\S+: cannot open shared object file",
        r"rror.*(Problem getting (numpy|python) include path|Invalid python library path)",
        r"ERROR: (No matching distribution found|Could not find a version that satisfies|ResolutionImpossible)",
        r"ERROR: (Failed building wheel for|Could not build wheels for)",
    ),
    *_rows("python-dependency", HINT, r"No module named "),
    *_rows(
        "missing-tool",
        SPECIFIC,
        r": command not found",
        r"(: (line )?[0-9]+|sh): \S+: not found",
        r"No such file or directory: '(patchelf|git|swig|rsync|zip|unzip|patch|gcc|g\+\+|clang|ar|ld|perl|make|xxd)'",
        r"(env: |execvp\(|Cannot run program )[^ ]+.* No such file",
        r"error: (cannot execute .(cc1plus|cc1|as)|cannot find .ld|invalid linker name)",
        r"rror trying to exec '",
        r"(error: command|unable to execute) '[^']+'( failed)?: No such file",
        r"Cannot find (bazel\.( |$)|gcc or CC)",
    ),
    *_rows("missing-tool", HINT, r"failed:? \(Exit 127\)"),
    *_rows(
        "illegal-instruction",
        SPECIFIC,
        r"(^|[0-9:] +|\()Illegal instruction",
        r"(signal |Signals\.|died with |by )SIGILL",
        r"illegal hardware instruction",
        r"trap invalid opcode",
        r"was compiled to use \S+ instructions, but these aren.t available",
        r"failed:? \(Exit 132\)",
    ),
    *_rows("illegal-instruction", HINT, r"exit (code|status):? 132"),
    *_rows(
        "wheel-not-supported",
        SPECIFIC,
        r"is not a (supported wheel on this platform|valid wheel filename)",
        r"Error: .*wrong ELF class",
        r"ERROR: (Invalid wheel filename|Wheel .* is invalid)",
        r"error: The wheel filename .* invalid",
        r"ERROR: Package .* requires a different Python",
        r"error: .*dependency is incompatible with the current platform",
    ),
    *_rows("libc-too-old", SPECIFIC, r"version .?(GLIBC|GLIBCXX|CXXABI|GCC|GOMP)_[0-9A-Z_.]+.? not (found|defined)"),
    *_rows(
        "ccache",
        SPECIFIC,
        r"ccache(/[^ /:]+)?: (error:|FATAL|[Ff]ailed to|invalid option|unrecognized option)",
    ),
    *_rows(
        "import-from-source-tree",
        SPECIFIC,
        r"Error: cannot import name .?(build_info|_?pywrap_)",
        r"Error: cannot import name .\w+_pb2. from .tensorflow\.",
        r"Error: No module named .?(tensorflow\.python\.)?(platform\.)?(build_info|_?pywrap_tensorflow)",
        r"Error: Could not import tensorflow\. Do not import tensorflow from its source directory",
    ),
    *_rows("import-from-source-tree", COMPILER_MESSAGE, r"import tensorflow from its source directory"),
    *_rows(
        "cuda-runtime-missing",
        SPECIFIC,
        rf"(Error|libraries): {_CUDA_LIBRARY}\.so[0-9.]*: cannot open shared object file",
        r"(rror|[Ss]tatus).*CUDA driver version is insufficient",
        r"Error.*(Could not (find|load) (dynamic )?(library|cudnn)|DNN library (is not found|initial))",
        r"ould not load library libcudnn",
        r"Loaded runtime CuDNN library: .* but source was compiled with",
        r"NVIDIA-SMI has failed",
        r"ailed to initialize NVML",
        r"Error.*libdevice not found",
        r"Error: .*version .lib(cu|nccl|nv)\S+ not found",
    ),
    *_rows("externally-managed-environment", SPECIFIC, r"externally.managed(.environment|$|,)"),
    *_rows(
        "abi-mismatch",
        SPECIFIC,
        r"compiled using NumPy 1\.x cannot be run",
        r"Error: (_ARRAY_API not found|numpy\.(_?core\.\w+ failed to import|\w+ size changed))",
        r"Error: module compiled against (API|ABI) version",
        r"Error: (Descriptors cannot (not )?be created directly|Detected (mismatched|incompatible) Protobuf)",
        r"Error: cannot import name .(builder|runtime_version). from .google\.protobuf",
        r"Error: (module .numpy. has no attribute|.np\.\w+. was removed)",
        r"(E|lookup e)rror: .*undefined symbol",
        r"Error: (Python version mismatch|dynamic module does not define)",
        r"Error: .*unexpected keyword argument .serialized_options",
        r"Error: Unable to convert function return value to a Python type",
        r"version \S+ of the Protocol Buffer runtime library",
    ),
    *_rows("undefined-config", SPECIFIC, r"Config values? .*not defined in any \.rc file"),
    # A package of another repository is missing because that repository's rule failed, and its message says why.
    *_rows("wrong-build-target", SPECIFIC, r"ERROR.*(Skipping '[^']*': no such \w+ '[^@]|: no such target '@*//)"),
    *_rows(
        "wrong-build-target",
        HINT,
        r"ERROR.*no such (target|package) '[^@]",
        r"pip_package/build_pip_package: No such file",
    ),
    *_rows(
        "compiler-too-new-for-source",
        SPECIFIC,
        r"error: .*\[-Werror(,-W|=)(c2[3x]-ext|gnu-offsetof|deprecated|unused-but-set|array-param|stringop-|dangling)",
        r"error: .*\[-W(implicit-function-decl|incompatible-(function-)?pointer|int-conversion|enum-constexpr)",
        r"error: .*\[-W(template-body|missing-template-arg-list-after-template-kw)",
        r"error: .*\[-Werror(,-W|=)(vla-param|strict-proto|use-after-free|array-bounds|class-memaccess|cast-func)",
        r"error: (unknown type name|no (member|type) named) .(numeric_limits|u?int(8|16|32|64|ptr)_t)",
        r"error: .(runtime_error|out_of_range|invalid_argument|logic_error). is not a member of .std",
        r"error: .(std::)?(numeric_limits|u?int(8|16|32|64|ptr)_t). (is not a member|does not name a type)",
        r"error: .(std::)?u?int(8|16|32|64|ptr)_t. (was not|has not been) declared",
        r"error: .u?int(8|16|32|64|ptr)_t. in namespace .std. does not name",
        r"error: (ambiguating new declaration of|static declaration of) .*gettid",
    ),
    *_rows(
        "undeclared-inclusion",
        SPECIFIC,
        r"undeclared inclusion\(s\) in rule",
        r"absolute path inclusion\(s\) found in rule",
        r"missing dependency declarations for the following files",
        r"ERROR.*include path .* references a path outside of the execution root",
    ),
    *_rows("bad-setting", HINT, r"ERROR.*(Unrecognized option|While parsing option)"),
    *_rows(
        "patch-failed",
        SPECIFIC,
        r"error: (patch failed:|.*patch does not apply|could not apply )",
        r"(Hunk #[0-9]+|[0-9]+ hunks?) FAILED",
    ),
    *_rows("patch-failed", HINT, r"rror applying patch"),
    *_rows(
        "compile-error",
        COMPILER_MESSAGE,
        r"(:[0-9]+|\([0-9]+\)): (fatal e|e|E)rror:",
        r": undefined reference to ",
        r"(ld|lld|gold|collect2|gcc|g\+\+|clang|cc1|cc1plus): (fatal )?error:",
    ),
    *_rows("compile-error", FAILED_ACTION, r"ERROR: .*(Compiling|compilation of rule|Linking) .*failed"),
    *_rows("unknown", EXCEPTION, r"(^|[] ])[A-Za-z_.]*Error: ", r"^[A-Za-z_.]*Exception(:|$)", r"Check failed"),
    *_rows(
        "unknown",
        FAILED,
        r"(^|[] ])ERROR(:| \()",
        r"(^|: )(fatal )?error: ",
        r"(^|: )fatal( +)?: ",
        r"(^|[] ])FAILED:",
        r"(^|[] ])FATAL:",
        r"Build did NOT complete",
        r"^Target .* failed to build",
        r"^Traceback \(most recent call last",
        r"(^|[0-9:] +)Segmentation fault",
        r"\(core dumped\)",
        r"^Aborted$",
        r"(^|[0-9:] +)Bus error",
        r"^Terminated$",
        r"^ERROR +[A-Za-z]",
        r"Error in \w+: ",
        r"^E: [A-Z]",
        r"[0-9]: F \S+:[0-9]+\] ",
        r"^F0000 ",
        r"terminate called ",
        r"(^|[]:] )Build failed",
        r"subcommand failed",
        r"sh: .*: No such file or directory$",
        r"sh: .*: Permission denied$",
        r"^(cp|mv|tar|unzip): +cannot ",
        r"exited with (code|status) [1-9]",
        r"^ssh: connect to host ",
        r"\*\*\* .*rror [0-9]",
        r"exit (code|status):? [1-9]",
        r"Failed to load the native TensorFlow runtime",
    ),
    Signature("disk-full", FAILED, r"No space left on device", ("unknown", "compile-error")),
    # pip takes an index that it cannot reach for one without the package.
    Signature("download-failed", FAILED, r"Retry\(total=0.* after connection broken", ("python-dependency",)),
    Signature("unsupported-compute-capability", FAILED, r"Ignoring visible gpu device .*capability", ("unknown",)),
)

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
    r"Unable to register cu\w+ factory",
)
