"""Lists the known failures in linking, in running the build's own tools, and in packing the wheel."""

from ..rows import EASYBUILD, GITHUB, ISSUES, SPACK, Fix, Rank, Signature, When, everywhere

SIGNATURES = (
    Signature(
        name="version-script",
        cause="compile-error",
        patterns=(r"error: version script assignment of .* failed: symbol not defined",),
        wrong="lld 17 and later refuse a version script that names a symbol which does not exist.",
        remedy=(
            "Add --linkopt=-Wl,--undefined-version and the same --host_linkopt to tf_bazel_flags, or set tf_compiler "
            "to Clang 16."
        ),
        source=ISSUES + "62416",
        example=(
            "ld.lld: error: version script assignment of 'global' to symbol 'init_pywrap_tf2' failed: symbol not "
            "defined"
        ),
        fixes=(
            Fix(
                "Let lld 17 and later ignore the missing symbols of a version script",
                When("2.15", "clang 17-", full_only=True),
                flags=everywhere("linkopt", "-fuse-ld=lld", "-Wl,--undefined-version"),
                lld=True,
            ),
        ),
    ),
    Signature(
        name="arm-relocation",
        cause="compile-error",
        patterns=(r"relocation truncated to fit: R_AARCH64_(CALL|JUMP)26",),
        wrong=(
            "The library is too large for the branches that GNU ld makes, above all with its workaround for the "
            "Cortex-A53."
        ),
        remedy=(
            "Add --linkopt=-mno-fix-cortex-a53-843419 to tf_bazel_flags unless the CPU is an A53, or link with lld: "
            "--linkopt=-fuse-ld=lld."
        ),
        source=ISSUES + "93639",
        example="ops.cc:(.text+0x358): relocation truncated to fit: R_AARCH64_CALL26 against symbol `mlir::parse()'",
        # A CPU with LSE is no Cortex-A53.
        fixes=(
            Fix(
                "Link without the workaround for the Cortex-A53",
                When("2.7-", "gcc -", feature="lse", full_only=True),
                SPACK,
                flags=("--linkopt=-mno-fix-cortex-a53-843419",),
            ),
            Fix(
                "Link with lld, as TensorFlow's own builds for Arm do",
                When("2.13-", "clang -", architecture="aarch64", full_only=True),
                flags=everywhere("linkopt", "-fuse-ld=lld"),
                lld=True,
            ),
        ),
    ),
    Signature(
        name="too-large",
        cause="compile-error",
        rank=Rank.BROAD,
        patterns=(r"relocation (truncated to fit|overflow|R_\w+ out of range)",),
        wrong=(
            "The library has outgrown what its relocations can reach, mostly through debug information or kernels for "
            "many GPUs."
        ),
        remedy=(
            "Name fewer tf_cuda_capabilities, take -g and `-c dbg` out of tf_copts and tf_bazel_flags, and set "
            "tf_monolithic to false."
        ),
        source=ISSUES + "7270",
        example="a.o:(.debug_info+0x8): relocation truncated to fit: R_X86_64_32 against `.debug_str'",
    ),
    Signature(
        name="cuda-link-path",
        cause="cuda-not-found",
        rank=Rank.SUMMARY,
        explains=("compile-error",),
        patterns=(r"warning: lib(cu|nv|nccl)\S+, needed by .* not found",),
        wrong="The linker does not find the CUDA libraries that libtensorflow_framework needs.",
        remedy=(
            "Set tf_cuda_paths. By hand, add CUDA's lib64 to /etc/ld.so.conf.d and run ldconfig, or pass "
            "--action_env=LD_LIBRARY_PATH."
        ),
        source=ISSUES + "22348",
        example=(
            "/usr/bin/ld: warning: libcublas.so.9.2, needed by libtensorflow_framework.so, not found (try using "
            "-rpath or -rpath-link)\n"
            "libtensorflow_framework.so: undefined reference to `cublasDrot_v2'"
        ),
    ),
    Signature(
        name="cuda-symbol",
        cause="compile-error",
        patterns=(r"undefined (reference to|symbol:) .?(cusparse|cudnn|cublas|cusolver|cufft|cuda|nccl)[A-Z]",),
        wrong="The CUDA library that is linked is not of the headers' version, or has dropped this function.",
        remedy="Set tf_cuda and tf_cudnn to the release's tested versions, and tf_cuda_paths to that toolkit alone.",
        source=ISSUES + "62974",
        example="cuda_sparse.cc:(.text+0xb3): undefined reference to `cusparseDcsrgemm2'",
    ),
    Signature(
        name="system-library",
        cause="compile-error",
        patterns=(
            r"undefined (reference to|symbol:) .?(clock_gettime|shm_open|dladdr|dlopen|dlsym|pthread_\w+|backtrace)",
        ),
        wrong="A rule does not link a library that this libc keeps apart.",
        remedy=(
            "Add it to tf_bazel_flags as --linkopt and --host_linkopt: -lrt for clock_gettime, -ldl for dladdr, "
            "-pthread for threads, -lexecinfo for backtrace on musl."
        ),
        source=ISSUES + "13413",
        example="env_time.cc:(.text+0x1a): undefined reference to `clock_gettime'",
    ),
    Signature(
        name="libatomic",
        cause="abi-mismatch",
        patterns=(r"undefined (reference to|symbol:) .?__atomic_",),
        wrong="On 32-bit Arm, 64-bit atomic operations are in libatomic, which was not linked.",
        remedy=(
            "Add --linkopt=-latomic to tf_bazel_flags. For a finished wheel, start Python with "
            "LD_PRELOAD=libatomic.so.1."
        ),
        source=GITHUB + "cloudwiser/TensorFlowLiteRPIZero/issues/6",
        example="ImportError: /env/lib/_wrapper.so: undefined symbol: __atomic_fetch_add_8",
    ),
    Signature(
        name="png-neon",
        cause="compile-error",
        patterns=(r"undefined (reference to|symbol:) .?png_\w+_(neon|vsx)",),
        wrong="The bundled libpng is built without the vector code that it calls.",
        remedy="Add -DPNG_ARM_NEON_OPT=0 to tf_copts, or png to tf_system_libs.",
        source=ISSUES + "18643",
        example="libtensorflow_framework.so: error: undefined reference to 'png_init_filter_functions_neon'",
    ),
    Signature(
        name="cxx-library",
        cause="compile-error",
        rank=Rank.HINT,
        patterns=(
            r"undefined (reference to|symbol:) .?(std::|operator new|operator delete|__cxa_|__gxx_personality"
            r"|vtable for __cxx)",
        ),
        wrong=(
            "The C++ library is not linked, or not the compiler's own. Bazel 1.0 changed the order of the linker's "
            "arguments."
        ),
        remedy=(
            "Unset tf_bazel_version, or add --noincompatible_do_not_split_linking_cmdline to tf_bazel_flags. With a "
            "GCC outside /usr, such as a devtoolset, add --repo_env=BAZEL_LINKLIBS=-l%:libstdc++.a; with Clang, "
            "--linkopt=-lstdc++ and the same --host_linkopt."
        ),
        source=ISSUES + "35867",
        example="op_gen.cc:(.text+0x31): undefined reference to `std::allocator<char>::allocator()'",
    ),
    Signature(
        name="old-linker",
        cause="compiler-unsupported-flag",
        patterns=(
            r"(ld|ld\.gold|ld\.bfd): unrecognized option",
            r"ld(\.gold|\.bfd)?: \S+: unknown option",
            r"(ld|gold): .*(unsupported reloc|unrecognized relocation|unable to initialize decompress status"
            r"|unknown type .0x13)",
            r"ld\.gold: (internal error|fatal error: .*(readv failed|pread failed))",
        ),
        wrong=(
            "The linker is older than the compiler, or is a gold that cannot do this link. Bazel takes it from "
            "/usr/bin."
        ),
        remedy=(
            "Install newer binutils on the builder, or choose another linker in tf_bazel_flags: "
            "--linkopt=-fuse-ld=bfd or lld, and the same --host_linkopt."
        ),
        source=ISSUES + "39263",
        example="/usr/bin/ld.gold: --push-state: unknown option",
    ),
    Signature(
        name="lld-input",
        cause="compile-error",
        patterns=(r"lld: error: .*(corrupt input file|invalid local symbol|invalid sh_info)",),
        wrong="lld refuses a library that an old gold linked, such as a released libtensorflow.",
        remedy="Link with gold: --linkopt=-fuse-ld=gold in tf_bazel_flags.",
        source=GITHUB + "google/ml-compiler-opt/issues/71",
        example="ld.lld: error: corrupt input file: version definition index 0 for symbol curl_jmpenv is out of bounds",
    ),
    Signature(
        name="missing-library",
        cause="missing-tool",
        rank=Rank.BROAD,
        patterns=(r"(cannot find|unable to find library) -l\w",),
        wrong="The linker does not find a library.",
        remedy="Install its -dev or -devel package on the builder, or take it out of tf_system_libs.",
        source=ISSUES + "126093",
        example="/usr/bin/ld: cannot find -lgif: No such file or directory",
    ),
    Signature(
        name="tool-libstdcxx",
        cause="libc-too-old",
        patterns=(
            r"(GLIBCXX|CXXABI)_[0-9.]+.? not found \(required by \S*(bazel-out|_bazel_|execroot|process-wrapper)",
        ),
        wrong=(
            "A tool of the build was made by a newer GCC than the system's, and Bazel runs it without the "
            "LD_LIBRARY_PATH that leads to that GCC's libstdc++."
        ),
        remedy=(
            "Unset tf_compiler, or add --host_linkopt=-Wl,-rpath,FOLDER with that GCC's lib64 to tf_bazel_flags. By "
            "hand, export BAZEL_LINKOPTS=-static-libstdc++ and BAZEL_LINKLIBS=-l%:libstdc++.a."
        ),
        source=ISSUES + "40860",
        example=(
            "bazel-out/host/bin/protoc: /lib64/libstdc++.so.6: version `GLIBCXX_3.4.21' not found (required by "
            "bazel-out/host/bin/protoc)"
        ),
    ),
    Signature(
        name="built-incomplete",
        cause="abi-mismatch",
        patterns=(r"(Error|lookup error): \S*bazel-out/.*undefined symbol",),
        wrong=(
            "What the build just linked lacks a symbol: a rule misses a dependency with these options, or another "
            "TensorFlow or LLVM is on the library path."
        ),
        remedy=(
            "Take options such as -Os, -O0 and _GLIBCXX_USE_CXX11_ABI out of tf_copts, try tf_monolithic, or add the "
            "release's fix with tf_patches. By hand, also clear LD_LIBRARY_PATH and run `bazel clean --expunge`."
        ),
        source=EASYBUILD + "2.11.0_fix-link-error.patch",
        example=(
            "ImportError: /o/execroot/bazel-out/host/bin/_pywrap_tensorflow_internal.so: undefined symbol: "
            "_ZN4llvm7APFloat3getEv"
        ),
    ),
    Signature(
        name="build-package",
        cause="python-dependency",
        patterns=(
            r"Error: No module named .?(numpy|keras_(applications|preprocessing)|six|mock|enum|wheel|packaging"
            r"|requests|pip|builtins)'?$",
            r"error: invalid command .bdist_wheel",
        ),
        wrong=(
            "The Python that runs lacks this package, or is not the one that was configured: enum is enum34, builtins "
            "is future, and bdist_wheel is wheel."
        ),
        remedy=(
            "Take PYTHON_BIN_PATH out of tf_configure_env, and set tf_python: tffleet makes an environment with all "
            "that a build needs. By hand, pip install it for that Python, and make `python` on the PATH the same one."
        ),
        source=ISSUES + "21518",
        example="ModuleNotFoundError: No module named 'keras_preprocessing'",
    ),
    Signature(
        name="setuptools-too-new",
        cause="python-dependency",
        patterns=(
            r"error in \S+ setup command: ",
            r"InvalidRequirement: ",
            r"InvalidVersion: Invalid version",
            r"canonicalize_version\(\) got an unexpected keyword",
        ),
        wrong="This setuptools, wheel or packaging refuses what an older setup.py writes.",
        remedy=(
            "Bound them in tf_constraints: `wheel<0.40` for 2.11 to 2.13, and `setuptools<66`, or `<58` for use_2to3."
        ),
        source=SPACK,
        example=(
            "wheel.vendored.packaging.requirements.InvalidRequirement: Expected end or semicolon (after version "
            "specifier)"
        ),
    ),
    Signature(
        name="manylinux",
        cause="libc-too-old",
        patterns=(r"rror: cannot repair .* too-recent versioned symbols",),
        wrong="auditwheel was asked for a manylinux tag that is older than the builder's glibc or libstdc++.",
        remedy=(
            "Ask for the tag that `auditwheel show` names, or set tf_builder to a host as old as the tag. tffleet "
            "itself needs no such tag."
        ),
        source=ISSUES + "62103",
        example=(
            'auditwheel: error: cannot repair "a.whl" to "manylinux2014_x86_64" ABI because of the presence of '
            "too-recent versioned symbols."
        ),
    ),
    Signature(
        name="half-built",
        cause="compile-error",
        rank=Rank.HINT,
        patterns=(
            r"error: can.t copy '\S+': doesn.t exist or not a regular file",
            r"is a dangling symbolic link",
            r"ERROR.*no such package '@+[^']*': BUILD file not found",
            r"ERROR.*missing input file",
        ),
        wrong=(
            "A file that the build should have made or fetched is missing, because Bazel did not finish or its "
            "output was changed since."
        ),
        remedy=(
            "Run `tffleet clean --older-than 0`, which discards the failed build's checkout and output, and build "
            "again. By hand, run `bazel clean --expunge`, build to the end, and package at once."
        ),
        source=ISSUES + "3749",
        example="error: can't copy 'tensorflow/python/ops/gen_sparse_ops.py': doesn't exist or not a regular file",
    ),
)
