"""Lines that show a failure and no known cause, the most telling first."""

from ..rows import IN_A_PACKAGE, Rank, Signature

SIGNATURES = (
    Signature(
        name="compiler-message",
        cause="compile-error",
        rank=Rank.MESSAGE,
        patterns=(r"(:[0-9]+|\([0-9]+\)): (fatal e|e|E)rror:",),
        wrong="The compiler rejects the code, for no reason that is known here.",
        remedy=(
            "Set tf_compiler, tf_python and tf_cuda to the release's tested versions, and empty tf_copts. If it "
            "stays, look for the line in TensorFlow's issues, and add the fix with tf_patches."
        ),
        source=None,
        example="tensorflow/core/kernels/a.cc:12:3: error: expected ';' before '}' token",
    ),
    Signature(
        name="linker-message",
        cause="compile-error",
        rank=Rank.MESSAGE,
        patterns=(
            r": undefined reference to ",
            r": multiple definition of ",
            r"(ld|lld|gold|bfd): (fatal )?error:",
            r"(/|-)ld(\.bfd|\.gold)?: (cannot|final link|.*(can not be used|file not recognized"
            r"|error adding symbols))",
        ),
        wrong="The link failed, for no reason that is known here.",
        remedy=(
            "Set tf_compiler to the release's tested one, unset tf_bazel_version, and empty tf_copts and "
            "tf_system_libs. If it stays, change tf_monolithic, or add the fix with tf_patches."
        ),
        source=None,
        example="a.o: in function `main': undefined reference to `tensorflow::Run()'",
    ),
    Signature(
        name="starlark-message",
        cause="unknown",
        rank=Rank.MESSAGE,
        patterns=(r"Error in \w+: ",),
        wrong="One of the checkout's Bazel rules gave up.",
        remedy=(
            "Do what the line asks, through tf_bazel_flags or tf_configure_env. Otherwise empty those and tf_patches, "
            "and unset tf_bazel_version."
        ),
        source=None,
        example="Error in fail: tensorflow/core:a cannot depend on tensorflow/core:b",
    ),
    Signature(
        name="configure-exception",
        cause="unknown",
        rank=Rank.EXCEPTION,
        raised_in=r"(^|/)configure\.py$",
        patterns=(r"(^|[] ])[A-Za-z_.]*Error: ",),
        wrong="configure crashed, for no reason that is known here.",
        remedy="Check the answer to its last question, and the tool that it was looking at, in tf_configure_env.",
        source=None,
        example='  File "/w/configure.py", line 880, in main\nIndexError: list index out of range',
    ),
    Signature(
        name="exception",
        cause="unknown",
        raised_in=IN_A_PACKAGE,
        rank=Rank.EXCEPTION,
        patterns=(
            r"(^|[] ])[A-Za-z_.]*Error: ",
            r"^[A-Za-z_.]*Exception(:|$)",
            r"Check failed",
            r"[0-9]: F \S+:[0-9]+\] ",
            r"^F0000 ",
            r"^F \S+:[0-9]+\] ",
        ),
        wrong="A program failed, for no reason that is known here.",
        remedy=(
            "Read the log above this line. Check tf_python and tf_constraints against the versions that the release "
            "was tested with."
        ),
        source=None,
        example="KeyError: 'CUDA'",
    ),
    Signature(
        name="own-exception",
        cause="unknown",
        rank=Rank.EXCEPTION,
        raised_in=r".",
        patterns=(r"(^|[] ])[A-Za-z_.]*Error: ", r"^[A-Za-z_.]*Exception(:|$)"),
        wrong="A program failed outside TensorFlow and the other packages, for no reason that is known here.",
        remedy="Read the traceback above this line, from its end.",
        source=None,
        example="  File \"/home/u/train.py\", line 3, in <module>\nKeyError: 'label'",
    ),
    Signature(
        name="compiler-driver",
        cause="compile-error",
        rank=Rank.TOOL,
        patterns=(r"(collect2|gcc|g\+\+|clang|cc1|cc1plus): (fatal )?error:",),
        wrong="The compiler or linker failed, for no reason that is known here.",
        remedy="Read the log above this line. Set tf_compiler to the release's tested one, and check tf_copts.",
        source=None,
        example="collect2: error: ld returned 1 exit status",
    ),
    Signature(
        name="tool-message",
        cause="unknown",
        rank=Rank.TOOL,
        patterns=(
            r"(^|: )(fatal )?error: ",
            r"(^|: )(\w+ )?fatal *: ",
            r"(^|[] ])FATAL:",
            r"(^|[0-9:] +)Segmentation fault",
            r"\(core dumped\)",
            r"(^|[0-9:] +)Bus error",
            r"^E: [A-Z]",
            r"terminate called ",
            r"sh: .*: No such file or directory$",
            r"sh: .*: Permission denied$",
            r"^(cp|mv|tar|unzip): +cannot ",
            r"^ssh: connect to host ",
            r"[0-9] +segmentation fault",
        ),
        wrong="Something failed, for no reason that is known here.",
        remedy="Read the log around this line. Check tf_bazel_flags, tf_configure_env and tf_patches first.",
        source=None,
        example="cp: cannot stat 'bazel-bin/a': No such file or directory",
    ),
    Signature(
        name="failed-compile",
        cause="compile-error",
        rank=Rank.ACTION,
        patterns=(r"ERROR: .*(Compiling|compilation of rule|Linking) .*failed",),
        wrong="A compile or a link failed, and the log does not say why.",
        remedy=(
            "Add --verbose_failures to tf_bazel_flags. Set tf_compiler to the release's tested one, and check tf_copts."
        ),
        source=None,
        example="ERROR: /w/BUILD:9:11: Compiling a.cc failed: (Exit 1)",
    ),
    Signature(
        name="error",
        cause="unknown",
        rank=Rank.ACTION,
        patterns=(
            r"(^|[] ])ERROR(:| \()",
            r"^ERROR +[A-Za-z]",
        ),
        wrong="Something failed, for no reason that is known here.",
        remedy="Read the log around this line. Check tf_bazel_flags, tf_configure_env and tf_patches first.",
        source=None,
        example="ERROR: /w/BUILD:9:11: Executing genrule //:a failed (Exit 1)",
    ),
    Signature(
        name="summary",
        cause="unknown",
        rank=Rank.SUMMARY,
        patterns=(
            r"(^|[] ])FAILED:",
            r"Build did NOT complete",
            r"^Target .* failed to build",
            r"^Traceback \(most recent call last",
            r"^Aborted$",
            r"^Terminated$",
            r"(^|[]:] )Build failed",
            r"subcommand failed",
            r"exited with (code|status) [1-9]",
            r"\*\*\* .*rror [0-9]",
            r"exit (code|status):? [1-9]",
            r"Failed to load the native TensorFlow runtime",
            r"^tffleet refuses: ",
        ),
        wrong="Something failed, and the log does not say why.",
        remedy="Look for an earlier part of the log, and add --verbose_failures to tf_bazel_flags.",
        source=None,
        example="FAILED: Build did NOT complete successfully",
    ),
)
