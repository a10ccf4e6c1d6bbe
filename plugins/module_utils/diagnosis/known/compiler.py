"""Lists the known failures of compilers and assemblers."""

from ...records.source import Edit
from ..rows import (
    BAZEL_ISSUES,
    CONDA_FORGE,
    EASYBUILD,
    GITHUB,
    ISSUES,
    PULLS,
    SPACK,
    Fix,
    Rank,
    Refusal,
    Signature,
    When,
    everywhere,
)

SIGNATURES = (
    Signature(
        name="gettid",
        cause="compiler-too-new-for-source",
        patterns=(r"error: (ambiguating new declaration of|static declaration of|conflicting types for) .*gettid",),
        wrong=(
            "glibc 2.30 and later declare gettid, and so does the gRPC that releases up to 2.1 bundle. The compiler's "
            "version plays no part."
        ),
        remedy=(
            "Add gRPC's rename of gettid (its pull request 18950) with tf_patches, or set tf_builder to a host with "
            "glibc before 2.30. tffleet hides glibc's declaration by itself for the releases that it knows."
        ),
        source=GITHUB + "clearlinux/distribution/issues/1151",
        example=(
            "external/grpc/src/core/lib/gpr/log_linux.cc:43:13: error: ambiguating new declaration of 'long int "
            "gettid()'"
        ),
        fixes=(
            Fix(
                "Hide the gettid of glibc 2.30 and later, which gRPC declares itself",
                When("-2.1", full_only=True),
                ISSUES + "33758",
                headers=("gettid",),
            ),
        ),
    ),
    Signature(
        name="sysctl",
        cause="compiler-too-new-for-source",
        patterns=(r"fatal error: .?sys/sysctl\.h",),
        wrong="glibc 2.32 dropped sys/sysctl.h, which the bundled hwloc includes.",
        remedy=(
            "Set tf_numa to false, add hwloc to tf_system_libs, or remove HAVE_SYS_SYSCTL_H from third_party/hwloc "
            "with tf_patches."
        ),
        source=ISSUES + "45861",
        example="external/hwloc/hwloc/topology.c:45:10: fatal error: sys/sysctl.h: No such file or directory",
        # 1.15 compiles hwloc whether or not NUMA is on.
        fixes=tuple(
            Fix("Supply the sys/sysctl.h that glibc 2.32 dropped and hwloc includes", when, headers=("sysctl",))
            for when in (When("1.14-2.0", full_only=True), When("2.1-2.17", setting="numa", full_only=True))
        ),
    ),
    Signature(
        name="signal-stack",
        cause="compiler-too-new-for-source",
        patterns=(r"failure_signal_handler\.cc:[0-9:]+ error: no matching function for call to .max",),
        wrong=(
            "From glibc 2.34 SIGSTKSZ is no constant, and an abseil from before mid-2021 takes it for one. The "
            "compiler plays no part."
        ),
        remedy=(
            "Make it std::max<size_t>(SIGSTKSZ, 65536) in abseil with tf_patches, or set tf_builder to a host with "
            "an older glibc."
        ),
        source=GITHUB + "abseil/abseil-cpp/issues/957",
        example=(
            "absl/debugging/failure_signal_handler.cc:139:32: error: no matching function for call to 'max(long "
            "int, int)'"
        ),
        fixes=(
            Fix(
                "Give a compiler from conda-forge the glibc of the release's time, 2.17",
                When("-2.5", provisioned=True),
                "https://peps.python.org/pep-0599/",
                sysroot="2.17",
            ),
        ),
    ),
    Signature(
        name="cstdint",
        cause="compiler-too-new-for-source",
        patterns=(
            r"error: (unknown type name|no (member|type) named|use of undeclared identifier) .u?int(8|16|32|64|ptr)_t",
            r"error: .(std::)?u?int(8|16|32|64|ptr)_t. (is not a member|does not name a type|was not declared"
            r"|has not been declared)",
            r"error: .u?int(8|16|32|64|ptr)_t. in namespace .std. does not name",
        ),
        wrong=(
            "The source lacks #include <cstdint>, which fewer headers bring along in libstdc++ 13, and again in 15. "
            "Clang uses those headers too."
        ),
        remedy=(
            "Add the include with tf_patches (pull request 61503 for 2.13), or `--cxxopt=-include --cxxopt=cstdint` "
            "and the same as --host_cxxopt to tf_bazel_flags. Or set tf_compiler to GCC 12 or older."
        ),
        source=ISSUES + "61289",
        example="./tensorflow/tsl/lib/io/cache.h:99:11: error: unknown type name 'uint64_t'",
        # The plan cannot tell whose headers a Clang reads.
        fixes=tuple(
            Fix(
                "Include <cstdint> where the source counts on an older libstdc++ to do so",
                When(compiler=compiler),
                headers=("cstdint",),
            )
            for compiler in ("gcc 15-", "clang 16-")
        ),
    ),
    Signature(
        name="limits",
        cause="compiler-too-new-for-source",
        patterns=(
            r"error: (unknown type name|no (member|type) named) .numeric_limits",
            r"error: .(std::)?numeric_limits. (is not a member|does not name a type)",
            r"error: .(runtime_error|out_of_range|invalid_argument|logic_error). is not a member of .std",
        ),
        wrong=(
            "The source lacks #include <limits> or <stdexcept>, which the headers of GCC 10 and 11 no longer bring "
            "along."
        ),
        remedy=(
            "Add the include with tf_patches, or `--cxxopt=-include --cxxopt=limits` and the same as --host_cxxopt to "
            "tf_bazel_flags. Or set tf_compiler to GCC 9."
        ),
        source="https://gcc.gnu.org/gcc-11/porting_to.html",
        example="external/ruy/ruy/block_map.cc:375:25: error: 'numeric_limits' is not a member of 'std'",
        fixes=(
            Fix(
                "Include <limits> where abseil and ruy count on an older libstdc++ to do so",
                When("-2.5"),
                headers=("limits",),
            ),
        ),
    ),
    Signature(
        name="offsetof",
        cause="compiler-too-new-for-source",
        patterns=(r"error: .*\[-Werror(,-W|=)(c2[3x]-ext|gnu-offsetof)",),
        wrong="The bundled upb is compiled with -Werror, and Clang 16 and later warn of its use of offsetof.",
        remedy=(
            "Add --copt=-Wno-gnu-offsetof-extensions to tf_bazel_flags, and for Clang 19 and later "
            "--copt=-Wno-c23-extensions, each also as --host_copt."
        ),
        source=ISSUES + "90459",
        example=(
            "external/upb/upb/upb.c:192:10: error: defining a type within 'offsetof' is a C23 extension "
            "[-Werror,-Wc23-extensions]"
        ),
        fixes=(
            Fix(
                "Let Clang 16 to 18 compile upb's use of offsetof",
                When("2.13-", "clang 16-18", full_only=True),
                GITHUB + "tensorflow/tensorflow/blob/v2.14.1/configure.py",
                flags=everywhere("copt", "-Wno-gnu-offsetof-extensions"),
            ),
            Fix(
                "Let Clang 19 and later compile upb's use of offsetof",
                When("2.13-", "clang 19-", full_only=True),
                flags=everywhere("copt", "-Wno-c23-extensions"),
            ),
        ),
    ),
    Signature(
        name="unused-argument",
        cause="compiler-unsupported-flag",
        patterns=(r"error: argument unused during compilation",),
        wrong="Clang gets an option that a C source does not use, such as --cuda-path, and -Werror makes that fatal.",
        remedy=(
            "Add --copt=-Wno-error=unused-command-line-argument and the same --host_copt to tf_bazel_flags, or set "
            "tf_compiler to GCC, so that nvcc compiles the kernels."
        ),
        source=ISSUES + "62459",
        example=(
            "clang: error: argument unused during compilation: '--cuda-path=/usr/local/cuda-12.3' "
            "[-Werror,-Wunused-command-line-argument]"
        ),
        fixes=(
            Fix(
                "Let Clang ignore CUDA's options in C sources, as later releases do",
                When("-2.17", "clang -", cuda="-"),
                flags=everywhere("copt", "-Qunused-arguments"),
            ),
        ),
    ),
    Signature(
        name="new-warning",
        cause="compiler-too-new-for-source",
        rank=Rank.BROAD,
        patterns=(
            r"error: .*\[-Werror(,-W|=)[a-z]",
            r"error: .*\[-W(implicit-function-decl|incompatible-(function-)?pointer|int-conversion|enum-constexpr"
            r"|implicit-int)",
            r"error: .*\[-W(template-body|missing-template-arg-list-after-template-kw|c\+\+11-narrowing"
            r"|invalid-specialization)",
        ),
        wrong="This compiler warns of something that the release's own did not, and the warning counts as an error.",
        remedy=(
            "Add --copt=-Wno-error=NAME and the same --host_copt to tf_bazel_flags, with the name from the line's "
            "brackets; if the rule sets -Werror itself, use -Wno-NAME. Or set tf_compiler to the release's tested one."
        ),
        source=ISSUES + "72655",
        example=(
            "external/boringssl/src/crypto/x509/t_x509.c:321:18: error: variable 'l' set but not used "
            "[-Werror,-Wunused-but-set-variable]"
        ),
        fixes=(
            Fix(
                "Keep XNNPACK's mismatched pointers in its FP16 kernels a warning, as they were before GCC 14",
                When("2.15-2.19", "gcc 14-", architecture="aarch64"),
                "https://gcc.gnu.org/gcc-14/porting_to.html",
                flags=everywhere("conlyopt", "-Wno-error=incompatible-pointer-types"),
            ),
            Fix(
                "Keep a discarded iterator in the converter a warning, which a newer libstdc++ makes an error",
                When("2.13-2.21", "clang -", full_only=True),
                CONDA_FORGE,
                flags=("--copt=-Wno-error=unused-result",),
            ),
            Fix(
                "Let Clang 18 and later compile XLA's narrowing conversions",
                When("2.15-2.17", "clang 18-", full_only=True),
                GITHUB + "llvm/llvm-project/issues/92630",
                flags=everywhere("copt", "-Wno-c++11-narrowing"),
            ),
        ),
    ),
    Signature(
        name="ambiguous-in-gcc",
        cause="compiler-too-new-for-source",
        patterns=(r"default_quant_params\.cc:[0-9:]+ error: .*ambiguous",),
        wrong="GCC finds a call ambiguous that Clang, the release's own compiler, accepts.",
        remedy=(
            "Set tf_compiler to auto, or add pull request 90558 with tf_patches. tffleet mends this by itself in the "
            "releases that it knows."
        ),
        source=ISSUES + "84977",
        example=(
            "tensorflow/compiler/mlir/lite/transforms/default_quant_params.cc:60:9: error: call of overloaded "
            "'DefaultQuantParamsPassBase()' is ambiguous"
        ),
        fixes=(
            Fix(
                "Leave out the inherited constructor that GCC finds ambiguous in default_quant_params.cc",
                When("2.19", "gcc -", full_only=True),
                edits=(
                    Edit(
                        file="default_quant_params.cc",
                        pattern=r"using (DefaultQuantParamsPass)Base::\w+;(?=[\s\S]*\1\(\s*const \1Options)",
                        replacement=r"\1() {}",
                    ),
                ),
            ),
        ),
    ),
    Signature(
        name="ducc",
        cause="compiler-too-new-for-source",
        patterns=(r"error: call of .\(ducc0::.* is ambiguous",),
        wrong="GCC 15 and later find a call ambiguous in ducc, the bundled library of Fourier transforms.",
        remedy="Set tf_compiler to Clang, or to GCC 14 or older.",
        source=CONDA_FORGE,
        example="fftnd_impl.h:1393:20: error: call of '(ducc0::detail_mav::vmav<float, 2>) (size_t&)' is ambiguous",
        refusals=(Refusal(When("2.17-", "gcc 15-", full_only=True)),),
    ),
    Signature(
        name="python-38",
        cause="python-dependency",
        patterns=(r"error: cannot (convert|initialize) .*(nullptr_t. to .Py_ssize_t|Py_ssize_t.*nullptr_t)",),
        wrong="Python 3.8 made the slot tp_print a number, and releases up to 2.1 fill it with nullptr.",
        remedy="Set tf_python to 3.7, or replace those nullptr by 0 with tf_patches.",
        source=ISSUES + "33543",
        example=(
            "tensorflow/python/eager/pywrap_tensor.cc:842:1: error: cannot convert 'std::nullptr_t' to 'Py_ssize_t' "
            "in initialization"
        ),
    ),
    Signature(
        name="python-too-new",
        cause="python-dependency",
        patterns=(
            r"error: .*incomplete type .(PyFrameObject|struct _frame|_frame)",
            r"error: .*(PyThreadState|PyCodeObject|struct _ts).* has no member",
            r"error: .*(_Py_HashDouble|_PyUnicode_|PyUnicode_AsUTF8AndSize|_PyObject_VisitManagedDict|_PyArg_)",
            r"error: invalid conversion from .const char\*. to .char\*",
            r"error: expected .* before .async",
        ),
        wrong="This Python's C interface is newer than the release and its pybind11, protobuf or NumPy.",
        remedy=(
            "Set tf_python to a version that the release was tested with, or tf_version to a later release: 2.12 for "
            "Python 3.11."
        ),
        source=ISSUES + "57805",
        example=(
            "external/pybind11/include/pybind11/cast.h:446:36: error: invalid use of incomplete type 'PyFrameObject'"
        ),
        fixes=(
            Fix(
                "Backport protobuf's fix for Python 3.10",
                When("2.7.0", pythons="3.10-", full_only=True),
                ISSUES + "51776",
                commits=("14966ee409b89df5b9144a6d1a19359dd0bb1f68",),
            ),
        ),
    ),
    Signature(
        name="numpy-119",
        cause="python-dependency",
        patterns=(r"error: .*PyUFuncGenericFunction",),
        wrong="NumPy 1.19 changed a signature that releases up to 2.2 use in bfloat16.cc.",
        remedy="Build with `numpy<1.19` in tf_constraints.",
        source=ISSUES + "40688",
        example=(
            "tensorflow/python/lib/core/bfloat16.cc:640:36: error: no match for call to '(<lambda(const char*, "
            "PyUFuncGenericFunction)>)'"
        ),
    ),
    Signature(
        name="numpy-2-headers",
        cause="python-dependency",
        patterns=(r"error: .*(PyArray_Descr.* has no member|no member named .* in ._PyArray_Descr)",),
        wrong="NumPy 2 hid fields that releases before 2.18 use.",
        remedy="Build with `numpy<2` in tf_constraints.",
        source=ISSUES + "102743",
        example=(
            "tensorflow/python/lib/core/ndarray_tensor.cc:88:14: error: 'PyArray_Descr' has no member named 'fields'"
        ),
    ),
    Signature(
        name="python-headers",
        cause="python-dependency",
        patterns=(r"fatal error: .?(Python|pyconfig|numpy/\w+|\S*/pyconfig)\.h(: No such file|. file not found)",),
        wrong="The headers of this Python, or of its NumPy, are not installed.",
        remedy=(
            "Install python3-dev or python3-devel for the version in tf_python, and NumPy for it, and configure again."
        ),
        source="https://www.tensorflow.org/install/source",
        example="tensorflow/python/lib/core/numpy.h:30:10: fatal error: Python.h: No such file or directory",
    ),
    Signature(
        name="hdf5",
        cause="python-dependency",
        patterns=(
            r"fatal error: .?hdf5\.h",
            r"rror.*libhdf5\S*: cannot open shared object",
            r"Unable to load dependency HDF5",
        ),
        wrong="h5py has no wheel for this platform, and HDF5, which it is compiled against, is missing.",
        remedy=(
            "Install libhdf5-dev or hdf5-devel and pkg-config on the host, or ask for an h5py that has a wheel in "
            "tf_constraints."
        ),
        source=GITHUB + "lhelontra/tensorflow-on-arm/issues/40",
        example="h5py/api_compat.h:27:18: fatal error: hdf5.h: No such file or directory",
    ),
    Signature(
        name="no-libstdcxx",
        cause="missing-tool",
        patterns=(
            r"fatal error: '(c(std\w+|assert|math|string|limits|float|type|errno|time)|array|algorithm|vector"
            r"|string)' file not",
            r"fatal error: '(memory|atomic|type_traits|utility|limits|iostream|map|new|functional"
            r"|bits/c\+\+config\.h)' file not",
            r"cannot find -lstdc\+\+",
            r"unable to find library -lstdc\+\+",
        ),
        wrong="Clang takes the C++ library of the newest GCC that it finds, and that one's headers are not installed.",
        remedy=(
            "Install libstdc++-N-dev or g++-N for the GCC that `clang -v` says it selected, or set tf_compiler to GCC."
        ),
        source=ISSUES + "63298",
        example="external/com_google_absl/absl/log/internal/nullguard.h:27:10: fatal error: 'array' file not found",
    ),
    Signature(
        name="own-headers",
        cause="undeclared-inclusion",
        patterns=(r"fatal error: .?(stddef|stdarg|stdlib|limits|stdint)\.h(: No such file|. file not found)",),
        wrong=(
            "The compiler does not find its own headers, as when it is called through a link or ccache, or the C "
            "library's are missing."
        ),
        remedy=(
            "Set tf_compiler to the real path, such as /usr/lib/llvm-17/bin/clang, and install libc6-dev or "
            "glibc-devel. Take -isystem /usr/include out of tf_copts."
        ),
        source=ISSUES + "61362",
        example="/usr/include/stdio.h:33:10: fatal error: 'stddef.h' file not found",
    ),
    Signature(
        name="module-maps",
        cause="undeclared-inclusion",
        patterns=(
            r"^ +'\S+\.cppmap'$",
            r"error: module \S+ does not depend on a module exporting",
        ),
        wrong="Clang reads module maps that Bazel's layering check does not declare.",
        remedy="Add --features=-layering_check and --host_features=-layering_check to tf_bazel_flags.",
        source=ISSUES + "60420",
        example=(
            "ERROR: /w/BUILD:320:11: undeclared inclusion(s) in rule '@llvm-project//llvm:Option':\n"
            "  'bazel-out/k8-opt/bin/external/llvm-project/llvm/Demangle.cppmap'"
        ),
    ),
    Signature(
        name="undeclared",
        cause="undeclared-inclusion",
        rank=Rank.BROAD,
        patterns=(
            r"undeclared inclusion\(s\) in rule",
            r"absolute path inclusion\(s\) found in rule",
            r"missing dependency declarations for the following files",
            r"ERROR.*include path .* references a path outside of the execution root",
        ),
        wrong=(
            "The compiler read headers from folders that Bazel does not know as its own: it lies behind a link or in "
            "another prefix, or it changed since Bazel looked."
        ),
        remedy=(
            "Set tf_compiler to the compiler's real path, best under /usr. If it was upgraded, run `tffleet clean "
            "--older-than 0` and build again; by hand, `bazel clean --expunge`."
        ),
        source=BAZEL_ISSUES + "4573",
        example="ERROR: /w/BUILD:1:1: undeclared inclusion(s) in rule '@zlib//:zlib':",
    ),
    Signature(
        name="protobuf-headers",
        cause="compile-error",
        patterns=(
            r"error: .*This file was generated by an? (older|newer) version of protoc",
            r"error: .*Protobuf (only supports Abseil|C\+\+ gencode is built with an incompatible)",
            r"fatal error: .?(python/)?google/protobuf/\S+(: No such file|. file not found)",
        ),
        wrong=(
            "Headers of another protobuf, such as one in /usr/local/include or a conda environment, come before the "
            "bundled ones."
        ),
        remedy=(
            "Remove that protobuf from the builder or its folder from tf_copts and tf_cuda_paths, and take protobuf "
            "out of TF_SYSTEM_LIBS."
        ),
        source=ISSUES + "23375",
        example=(
            "tensorflow/core/framework/types.pb.h:12:2: error: #error This file was generated by a newer version of "
            "protoc which is"
        ),
    ),
    Signature(
        name="gcc-103",
        cause="compiler-crash",
        patterns=(r"/chrono:[0-9:]+ internal compiler error",),
        wrong="GCC 10.3 crashes on <chrono> when it is nvcc's host compiler, each time.",
        remedy="Set tf_compiler to GCC 9, or to 10.4 or later.",
        source=ISSUES + "48890",
        example="/usr/include/c++/10/chrono:428:27: internal compiler error: Segmentation fault",
        refusals=(Refusal(When(compiler="gcc 10.3", cuda="-"), in_source=False),),
    ),
    Signature(
        name="compiler-crash",
        cause="compiler-crash",
        rank=Rank.BROAD,
        patterns=(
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
        wrong=(
            "The compiler crashed. In the same file each time, that is its own bug; in changing ones, faulty or "
            "scarce memory."
        ),
        remedy=(
            "For the same file, set tf_compiler to another version, or for a GPU kernel tf_cuda. Otherwise run "
            "again with a lower tf_max_jobs: finished actions are kept."
        ),
        source=ISSUES + "25323",
        example=(
            "external/eigen_archive/Eigen/src/Core/products/GeneralBlockPanelKernel.h:1879:3: internal compiler "
            "error: in assign_temp, at function.c:968"
        ),
    ),
    Signature(
        name="clang-crash",
        cause="compiler-crash",
        rank=Rank.HINT,
        patterns=(r"frontend command failed (due to signal|with exit code (134|139))",),
        wrong="Clang crashed.",
        remedy="Run again with a lower tf_max_jobs. If the same file crashes, set tf_compiler to another version.",
        source=ISSUES + "42468",
        example="clang: error: clang frontend command failed with exit code 139 (use -v to see invocation)",
    ),
    Signature(
        name="nvcc-refuses",
        cause="compiler-too-new-for-cuda",
        patterns=(
            r"rror.*unsupported (GNU|clang) version",
            r"error: #error.*(gcc|clang) versions? .* (not supported|unsupported)",
            r"nvcc fatal +: .*host compiler.* not supported",
        ),
        wrong="This CUDA's nvcc refuses so new a host compiler.",
        remedy=(
            "Set tf_compiler to a version within the limit that the line names (GCC_HOST_COMPILER_PATH by hand), or "
            "tf_cuda to a newer CUDA."
        ),
        source=GITHUB + "FloopCZ/tensorflow_cc/issues/47",
        example=(
            "/opt/cuda/include/crt/host_config.h:138:2: error: #error -- unsupported GNU version! gcc versions later "
            "than 8 are not supported!"
        ),
    ),
    Signature(
        name="nvcc-neon",
        cause="compile-error",
        patterns=(
            r"arm_neon\.h\([0-9]+\): error",
            r"math-vector\.h\([0-9]+\): error",
        ),
        wrong="On Arm, nvcc cannot read the NEON types in a header that abseil, Eigen or glibc 2.38 includes.",
        remedy=(
            "Keep NEON out where __CUDACC__ is defined, with tf_patches (Spack has absl_neon.patch for 2.16 and "
            "2.17), or set tf_compiler to Clang, which compiles the kernels itself."
        ),
        source=PULLS + "58381",
        example='/usr/lib/gcc/aarch64-linux-gnu/11/include/arm_neon.h(38): error: identifier "__Int8x8_t" is undefined',
        refusals=(Refusal(When("2.15-2.17", "gcc -", cuda="-", architecture="aarch64")),),
    ),
    Signature(
        name="variadic",
        cause="compile-error",
        patterns=(r"error: CUDA device code does not support variadic functions",),
        wrong="Clang before 17 refuses a variadic function in the headers of CUDA 12.2 and later.",
        remedy=(
            "Add --copt=-Xclang --copt=-fcuda-allow-variadic-functions to tf_bazel_flags, or set tf_compiler to "
            "GCC, so that nvcc compiles the kernels."
        ),
        source=ISSUES + "62339",
        example=(
            "include/cuda/std/detail/libcxx/include/__functional/invoke.h:83:16: error: CUDA device code does not "
            "support variadic functions"
        ),
        fixes=(
            Fix(
                "Let Clang read the variadic functions in CUDA's headers, as it does from 17",
                When(compiler="clang -16", cuda="12.2-"),
                flags=everywhere("copt", "-Xclang=-fcuda-allow-variadic-functions"),
            ),
        ),
    ),
    Signature(
        name="nvcc-format",
        cause="compiler-too-new-for-cuda",
        patterns=(r"absl/strings/internal/str_format/\S+ error: parse error in template argument list",),
        wrong="The nvcc of CUDA 11 garbles a template of abseil's StrFormat, which kernels use from 2.16.",
        remedy=(
            "Set tf_cuda to 12.3 or later, or add conda-forge's patch that takes StrFormat out of the kernels with "
            "tf_patches."
        ),
        source=ISSUES + "63356",
        example=(
            "external/com_google_absl/absl/strings/internal/str_format/bind.h:172:1: error: parse error in template "
            "argument list"
        ),
        refusals=(Refusal(When("2.16-2.17", "gcc -", cuda="11")),),
    ),
    Signature(
        name="noinline",
        cause="compiler-too-new-for-cuda",
        patterns=(
            r"/bits/(shared_ptr_base|basic_string)\.(h|tcc):[0-9:]+ error: use of undeclared identifier .noinline",
        ),
        wrong="CUDA defines __noinline__, which libstdc++ uses from GCC 12. Clang keeps them apart only from 17.",
        remedy="Set tf_compiler to auto. By hand, take Clang 17, or give Clang the headers of GCC 11.",
        source=GITHUB + "llvm/llvm-project/issues/57544",
        example="/usr/include/c++/12/bits/shared_ptr_base.h:196:22: error: use of undeclared identifier 'noinline'",
        fixes=(
            Fix(
                "Hide CUDA's macro __noinline__ from libstdc++",
                When(compiler="clang -16", cuda="-"),
                headers=("shared_ptr", "string", "string_code"),
            ),
        ),
    ),
    Signature(
        name="float128",
        cause="compiler-too-new-for-cuda",
        patterns=(r"error: (__float128 is not supported on this target|unsupported machine mode .__TC__)",),
        wrong="libstdc++ 14 and glibc 2.41 use __float128, which Clang before 20 refuses when it compiles for a GPU.",
        remedy="Set tf_compiler to auto. By hand, take Clang 20, or the headers of GCC 13 and an older glibc.",
        source=GITHUB + "llvm/llvm-project/issues/97866",
        example="/usr/include/c++/14/limits:2089:27: error: __float128 is not supported on this target",
        fixes=(
            Fix(
                "Hide __float128 from Clang's pass for the GPU",
                When(compiler="clang -19", cuda="-"),
                headers=("float128", "float128_limits"),
            ),
        ),
    ),
    Signature(
        name="sinpi",
        cause="compiler-too-new-for-cuda",
        patterns=(r"/mathcalls\.h\([0-9]+\): error: exception specification is incompatible",),
        wrong="glibc 2.41 and later declare sinpi and cospi, and so does CUDA. The version of GCC plays no part.",
        remedy="Build on a host with an older glibc, or let tffleet build it, which hides glibc's declarations.",
        source=GITHUB + "NVIDIA/cuda-samples/issues/378",
        example="/usr/include/bits/mathcalls.h(79): error: exception specification is incompatible with that of cospi",
        fixes=(
            Fix(
                "Hide from nvcc the sinpi and cospi of glibc 2.41, which CUDA declares itself",
                When(compiler="gcc -", cuda="-", glibc="2.41-"),
                headers=("sinpi",),
            ),
        ),
    ),
    Signature(
        name="nvcc-intrinsics",
        cause="compiler-too-new-for-cuda",
        patterns=(r"/(amxtile|avx512bf16(vl)?)intrin\.h\([0-9]+\): error: identifier .__builtin_ia32_",),
        wrong="Updates of GCC, such as 11.5, 12.3 and 13.3, use builtins in their headers that an older nvcc lacks.",
        remedy="Name the CUDA in tf_cuda, so that tffleet hides those headers from nvcc, or set tf_compiler to clang.",
        source=GITHUB + "cms-sw/cmsdist/pull/9303",
        example='include/amxtileintrin.h(42): error: identifier "__builtin_ia32_ldtilecfg" is undefined',
        fixes=(
            Fix(
                "Hide from nvcc the headers of GCC for AMX and AVX512-BF16, whose builtins it may lack",
                When(compiler="gcc 11-", cuda="-12.6", architecture="x86_64"),
                headers=("amx", "bf16", "bf16_vl"),
            ),
        ),
    ),
    Signature(
        name="cub-load",
        cause="compile-error",
        patterns=(r"gpu_prim\w*\.h[(:][0-9:)]+ error: .*ThreadLoadVolatilePointer",),
        wrong="Up to 2.19, gpu_prim.h specialises a template of CUB whose argument became const in CUDA 12.8.",
        remedy="Name the CUDA in tf_cuda, so that tffleet mends it, or add pull request 90494 with tf_patches.",
        source=ISSUES + "90562",
        example='gpu_prim.h(48): error: no instance of function "cub::ThreadLoadVolatilePointer" matches',
        fixes=(
            Fix(
                "Fit gpu_prim.h to the CUB of CUDA 12.8",
                When("-2.19", cuda="12.8-"),
                edits=tuple(
                    Edit(
                        file=file,
                        pattern=r"(ThreadLoadVolatilePointer<[\w:]+>\(\s*)(\w+::[^}]*?reinterpret_cast<)volatile",
                        replacement=r"\1const \2const volatile",
                    )
                    for file in ("gpu_prim.h", "gpu_prim_cuda.h")
                ),
            ),
        ),
    ),
    Signature(
        name="cub-store",
        cause="cuda-not-found",
        patterns=(r"gpu_prim\w*\.h[(:][0-9:)]+ error: .*ThreadStoreVolatilePtr",),
        wrong="Up to 2.20, several kernels use parts of CUB that CUDA 12.9 has changed.",
        remedy="Set tf_cuda to 12.8, or add pull request 99364 with tf_patches.",
        source=ISSUES + "99273",
        example='gpu_prim.h(54): error: no instance of function "cub::ThreadStoreVolatilePtr" matches',
        refusals=(Refusal(When("2.12-2.20", cuda="12.9")),),
    ),
    Signature(
        name="shared-alignment",
        cause="compile-error",
        patterns=(r"error: specified alignment \([0-9]+\) is different from alignment",),
        wrong="The kernels of concat and split align one shared buffer differently for each type, which nvcc refuses.",
        remedy="Set tf_compiler to auto, or add pull request 99046 with tf_patches.",
        source=PULLS + "99046",
        example="split_lib_gpu.cu.cc(73): error: specified alignment (4) is different from alignment (8)",
        fixes=(
            Fix(
                "Align the shared memory of concat and split for the largest type",
                When("2.19-2.21", "gcc -", cuda="-"),
                edits=tuple(
                    Edit(file=file, pattern=r"(GPU_DYNAMIC_SHARED_MEM_DECL\()sizeof\(T\)", replacement=r"\g<1>16")
                    for file in ("concat_lib_gpu_impl.cu.cc", "split_lib_gpu.cu.cc")
                ),
            ),
        ),
    ),
    Signature(
        name="nvcc-constexpr",
        cause="compile-error",
        patterns=(r"string_view\.h\([0-9]+\): error: constexpr function return is non-constant",),
        wrong="nvcc before 10.2 cannot compile an assertion in abseil's string_view.",
        remedy="Add --copt=-DNDEBUG to tf_bazel_flags, or set tf_cuda to 10.2.",
        source=ISSUES + "22766",
        example=(
            "external/com_google_absl/absl/strings/string_view.h(501): error: constexpr function return is non-constant"
        ),
    ),
    Signature(
        name="nvcc-headers",
        cause="compiler-too-new-for-cuda",
        rank=Rank.HINT,
        patterns=(
            r"\): error: identifier .(_Float[0-9]+x?|__builtin_\w+|__ieee128). is undefined",
            r"(std_function|str_cat)\.h:[0-9:]+ error: parameter packs not expanded",
            r"(/include/c\+\+/[0-9.]+|/lib/gcc|/usr/include)/\S+\([0-9]+\): error",
            r"/include/c\+\+/[56][0-9.]*/tuple:[0-9:]+ error",
            r"absl/\S+\([0-9]+\): error",
        ),
        wrong="nvcc cannot read the headers of this GCC, glibc or abseil.",
        remedy="Set tf_compiler to the GCC that the release was tested with, or tf_cuda to a newer CUDA.",
        source=GITHUB + "NixOS/nixpkgs/issues/287648",
        example='/usr/include/stdlib.h(141): error: identifier "_Float32" is undefined',
    ),
    Signature(
        name="bin2c",
        cause="compiler-unsupported-flag",
        patterns=(r"fatbinary fatal +: Unknown option .-bin2c-path",),
        wrong="CUDA 10.2 dropped an option that the release's rule for NCCL passes.",
        remedy=(
            "Delete the line with --bin2c-path from third_party/nccl/build_defs.bzl.tpl with tf_patches, set tf_cuda "
            "to 10.1, or add --config=nonccl to tf_bazel_flags."
        ),
        source=GITHUB + "NixOS/nixpkgs/pull/76945",
        example="fatbinary fatal   : Unknown option '-bin2c-path'",
        fixes=(
            Fix(
                "Leave out the option --bin2c-path, which CUDA 10.2 dropped",
                When("1.14-2.1", cuda="10.2"),
                edits=(Edit(file="build_defs.bzl.tpl", pattern=r'.*"--bin2c-path=.*,\n', replacement=""),),
            ),
        ),
    ),
    Signature(
        name="cuda-interface",
        cause="compile-error",
        patterns=(
            r"error: .*.(cudnn|cusparse|cublas|cusolver|cufft|cupti|nccl|cuda)[A-Z]\w+. (was not|has not|does not"
            r"|is undefined)",
            r"error: .*.(CUDNN|CUSPARSE|CUBLAS|CUPTI|CUDA|CU)_\w+. (was not|has not|does not|is undefined|undeclared)",
            r"error: (use of undeclared identifier|unknown type name) .(cudnn|cusparse|cublas|cuda|nccl|CUDNN_"
            r"|CUDA_|CU[a-z_])",
            r"error: .*(no (member|template|type) named .* in namespace .(cub|thrust)|(cub|thrust|nvinfer1)::)",
            r"error: namespace .(cub|thrust). has no member",
        ),
        wrong=(
            "The headers of CUDA, cuDNN or TensorRT are of a version that the release does not support, or two "
            "versions are mixed."
        ),
        remedy=(
            "Set tf_cuda and tf_cudnn to the release's tested versions, and tf_cuda_paths to that toolkit alone. "
            "Remove other versions' headers from /usr/include."
        ),
        source=ISSUES + "56585",
        example=(
            "./tensorflow/stream_executor/cuda/cusparse_10_1.inc:8171:5: error: 'cusparseSpMVAlg_t' has not been "
            "declared"
        ),
    ),
    Signature(
        name="clang-capability",
        cause="unsupported-compute-capability",
        patterns=(
            r"nsupported CUDA gpu architecture",
            r"error: GPU arch \w+ is supported by CUDA versions",
        ),
        wrong="The Clang that compiles the kernels does not know this GPU: 12.0 needs Clang 20 and CUDA 12.8.",
        remedy=(
            "Set tf_compiler to a newer Clang, or to GCC, so that nvcc compiles the kernels. Or lower "
            "tf_cuda_capabilities."
        ),
        source=GITHUB + "wutzebaer/tensorflow-5090/issues/4",
        example="clang: error: unsupported CUDA gpu architecture: sm_120",
    ),
    Signature(
        name="nvcc-capability",
        cause="unsupported-compute-capability",
        patterns=(
            r"nsupported gpu (architecture|code)",
            r"fatal +: (Value '(sm|compute)_\w+' is not defined|Unknown arch name|SM version specified)",
            r"Invalid compute capabilit",
            r"ERROR: TensorFlow only supports.* compute capabilit",
        ),
        wrong="This CUDA does not know the compute capability: it is too new for it, dropped from it, or mistyped.",
        remedy=(
            "Unset tf_cuda_capabilities, or give values that this CUDA knows. 8.6 needs tf_cuda 11.1, 8.9 and 9.0 "
            "need 11.8, and 12.0 needs 12.8; 11 dropped 3.0, and 12 dropped 3.5."
        ),
        source=ISSUES + "32354",
        example="nvcc fatal   : Unsupported gpu architecture 'compute_86'",
    ),
    Signature(
        name="cuda-flags-to-gcc",
        cause="compiler-unsupported-flag",
        patterns=(
            r"error: unrecognized command.line option .-+(cuda-|Xcuda|nvcc_options|fcuda|no-cuda|Qunused)",
            r"error: unknown argument: .-nvcc_options",
            r"error: language cuda not recognized",
        ),
        wrong=(
            "Options for one CUDA compiler went to another: the config is for Clang and the compiler is GCC, or the "
            "reverse."
        ),
        remedy=(
            "Take --config=cuda_clang and its kin out of tf_bazel_flags, and set tf_compiler. By hand with GCC, add "
            "--config=cuda_nvcc or --repo_env=CUDA_NVCC=1; or use Clang throughout."
        ),
        source=ISSUES + "78846",
        example="gcc: error: unrecognized command-line option '--cuda-gpu-arch=sm_70'",
        fixes=(
            Fix(
                "Send CUDA sources to nvcc when the host compiler is GCC",
                When("2.18-", "gcc -", cuda="-"),
                SPACK,
                flags=("--repo_env=CUDA_NVCC=1",),
            ),
        ),
    ),
    Signature(
        name="xnnpack-x86",
        cause="compiler-unsupported-flag",
        patterns=(r"error: (unrecognized command.line option|unknown argument:?) .-m(avx512fp16|avxvnni|amx-)",),
        wrong=(
            "XNNPACK compiles kernels for the newest CPUs whatever the target is, and this compiler lacks their flag."
        ),
        remedy=(
            "Set tf_compiler to GCC 13 or Clang 16 or later. Or turn those kernels off in tf_bazel_flags: "
            "--define=xnn_enable_avx512fp16=false, and likewise avxvnni, avxvnniint8 and avx512amx."
        ),
        source=ISSUES + "77950",
        example="gcc: error: unrecognized command-line option '-mavx512fp16'; did you mean '-mavx512bf16'?",
        fixes=(
            Fix(
                "Leave out XNNPACK's AVX512-FP16 kernels, which need GCC 12",
                When("2.17-", "gcc -11", architecture="x86_64"),
                flags=("--define=xnn_enable_avx512fp16=false",),
            ),
            Fix(
                "Leave out XNNPACK's AVX-VNNI-INT8 kernels, which need GCC 13",
                When("2.17-", "gcc -12", architecture="x86_64"),
                CONDA_FORGE,
                flags=("--define=xnn_enable_avxvnniint8=false",),
            ),
        ),
    ),
    Signature(
        name="xnnpack-arm",
        cause="compiler-unsupported-flag",
        patterns=(
            r"error: (invalid feature modifier|the clang compiler does not support) .*(i8mm|bf16|dotprod|sme|sve2)",
            r"Error: unknown architectural extension",
        ),
        wrong=(
            "XNNPACK compiles kernels for the newest Arm CPUs whatever the target is, and this compiler or assembler "
            "lacks them."
        ),
        remedy=(
            "Set tf_compiler to GCC 10 or later, with binutils 2.34 or later. Or turn those kernels off, as with "
            "--define=xnn_enable_arm_i8mm=false in tf_bazel_flags."
        ),
        source=GITHUB + "google/XNNPACK/issues/5958",
        example="cc1: error: invalid feature modifier 'i8mm' in '-march=armv8.2-a+i8mm+fp16'",
    ),
    Signature(
        name="arm32-flag",
        cause="compiler-unsupported-flag",
        patterns=(r"error: unrecognized command.line option .-m(fpu|float-abi)=",),
        wrong="A flag for 32-bit Arm went to a compiler for another architecture.",
        remedy=(
            "Take -mfpu and -mfloat-abi out of tf_copts. If a BUILD file adds them, remove them with tf_patches, or "
            "use a later release."
        ),
        source=ISSUES + "21332",
        example="gcc: error: unrecognized command line option '-mfpu=neon'",
    ),
    Signature(
        name="old-assembler",
        cause="compiler-unsupported-flag",
        patterns=(
            r"Error: (no such instruction|unsupported instruction|unknown (mnemonic|architectur|cpu)"
            r"|bad register name)",
            r"Error: selected processor does not support",
            r"Error: (operand (type|size) mismatch|unknown pseudo-op|invalid instruction suffix"
            r"|suffix or operands invalid)",
            r"as: unrecognized option",
        ),
        wrong="The assembler is older than the compiler, and lacks an instruction that it emits.",
        remedy=(
            "Install newer binutils on the builder (2.36 for AVX-VNNI, 2.38 for AVX512-FP16), or set tf_compiler to "
            "Clang, which has its own assembler. Or set tf_cpu to an older CPU."
        ),
        source=GITHUB + "google/XNNPACK/issues/6389",
        example="/tmp/cc1.s:152: Error: unsupported instruction `vpdpbusd'",
    ),
    Signature(
        name="old-standard",
        cause="compiler-unsupported-flag",
        patterns=(
            r"error: unrecognized command.line option .-std=",
            r"error: invalid value .(c|gnu)\+\+\w+. in .-std",
            r"nvcc fatal +: Value .c\+\+\w+. is not defined",
            r"error: .*(C\+\+ versions less than C\+\+1[147] are not supported|requires GCC [0-9.]+ or higher)",
            r"fatal error: .?(optional|variant|string_view|filesystem|charconv|any).?(: No such file| file not found)",
            r"error: .(optional|string_view|variant|make_unique|\w+_v). (is not a member of|in namespace) .std",
        ),
        wrong="The compiler, or the standard that it is given, is too old: 1.15 needs C++14, and 2.9 and later C++17.",
        remedy=(
            "Set tf_compiler to the release's tested one or later, and take any -std out of tf_copts and "
            "tf_bazel_flags."
        ),
        source=ISSUES + "36892",
        example="gcc: error: unrecognized command line option '-std=c++14'",
    ),
    Signature(
        name="nvcc-flag",
        cause="compiler-unsupported-flag",
        rank=Rank.BROAD,
        patterns=(r"nvcc fatal +: Unknown option",),
        wrong="nvcc does not know an option: it is the host compiler's, or that of another version of CUDA.",
        remedy="If it is from tf_copts or tf_bazel_flags, take it out. Otherwise set tf_cuda to the tested version.",
        source="https://docs.nvidia.com/cuda/cuda-compiler-driver-nvcc/",
        example="nvcc fatal   : Unknown option '-fopenmp'",
    ),
    Signature(
        name="flag",
        cause="compiler-unsupported-flag",
        rank=Rank.BROAD,
        patterns=(
            r"error: (unrecognized (command.line option|argument (in|to) option|option)|unknown (argument"
            r"|target CPU))",
            r"error: (unsupported (option|argument)|unknown warning option|the clang compiler does not support)",
            r"error: (bad|unknown|invalid) (value|feature modifier) .*-(march|mtune|mcpu|std)",
            r"error: .*-Werror=.*no option",
            r"error: attribute.*target.* is unknown",
        ),
        wrong=(
            "The compiler does not know a flag: it is too old, or the flag is another compiler's or another "
            "architecture's."
        ),
        remedy=(
            "If the flag is from tf_copts or tf_cpu, change that. Otherwise set tf_compiler to the kind and version "
            "that the release was tested with."
        ),
        source=ISSUES + "4775",
        example="cc1plus: error: bad value ('znver3') for '-march=' switch",
    ),
    Signature(
        name="eigen-fp16",
        cause="compile-error",
        patterns=(
            r"error: .*static_cast.*(Eigen::half.*_Float16|eigen_packet_wrapper)",
            r"AVX512/PacketMathFP16\.h:[0-9:]+ error",
        ),
        wrong="The bundled Eigen does not compile for a CPU with AVX512-FP16, such as Sapphire Rapids.",
        remedy=(
            "Add -mno-avx512fp16 to tf_copts, set tf_cpu to icelake-server, or add EasyBuild's patches for Eigen with "
            "tf_patches."
        ),
        source=EASYBUILD + "2.18.1_fix-AVX512-eigen-compilation-gcc13.patch",
        example=(
            "Eigen/src/Core/MathFunctions.h:429:12: error: invalid 'static_cast' from type 'const Eigen::half' to "
            "type '_Float16'"
        ),
        # Up to 2.16 a cast is missing. Up to 2.19 it converts a half in a way that GCC refuses from 13.
        # That of 2.21 specialises a function that it has renamed.
        fixes=tuple(
            Fix(
                "Leave out AVX512-FP16, for which the release's Eigen does not compile",
                When(releases, compiler, feature="avx512fp16"),
                cpu_flags=("-mno-avx512fp16",),
            )
            for releases, compiler in (
                ("2.15-2.16", "clang 14-"),
                ("2.15-2.16", "gcc 12"),
                ("2.15-2.19", "gcc 13-"),
                ("2.21", "clang 14-"),
                ("2.21", "gcc 12-"),
            )
        ),
    ),
    Signature(
        name="eigen-avx512",
        cause="compile-error",
        patterns=(
            r"error: inlining failed in call to .?always_inline.*target specific option mismatch",
            r"error: always_inline function .* requires target feature",
            r"/AVX512/\w+\.h:[0-9:]+ error",
            r"error: .*(_mm512_\w+|ambiguous template instantiation for .*gemm_pack)",
        ),
        wrong=(
            "The code uses vector instructions that the flags leave out, or its AVX-512 part does not compile with "
            "this compiler."
        ),
        remedy=(
            "Name a whole CPU in tf_cpu in place of single -m flags in tf_copts. If it stays, set tf_cpu to haswell, "
            "which leaves out AVX-512, or tf_compiler to a newer one."
        ),
        source=ISSUES + "24905",
        example=(
            "avx512dqintrin.h:440:1: error: inlining failed in call to always_inline '__m512 _mm512_xor_ps(__m512, "
            "__m512)': target specific option mismatch"
        ),
    ),
    Signature(
        name="neon-conversion",
        cause="compile-error",
        patterns=(r"error: (cannot convert|incompatible type).*int(8|16|32|64)x[0-9]+_t",),
        wrong="GCC, unlike Clang, does not convert between NEON's vector types.",
        remedy="Add -flax-vector-conversions to tf_copts.",
        source=PULLS + "53782",
        example="depthwiseconv_3x3_filter_common.h:132:58: error: cannot convert 'int32x2_t' to 'int8x8_t'",
        fixes=(
            Fix(
                "Let GCC convert between NEON's vector types, as TensorFlow's own builds for Arm do",
                When("2.5-", "gcc -", architecture="aarch64"),
                flags=everywhere("copt", "-flax-vector-conversions"),
            ),
        ),
    ),
    Signature(
        name="missing-header",
        cause="compile-error",
        rank=Rank.MESSAGE,
        patterns=(r"fatal error: .*(: No such file or directory|. file not found)",),
        wrong="A header is missing.",
        remedy=(
            "If it is a system library's, install that library's -dev or -devel package on the builder, or take it "
            "out of tf_system_libs. If it is TensorFlow's own, leave out the feature that needs it, or add the fix "
            "with tf_patches."
        ),
        source=ISSUES + "44389",
        example="tensorflow/core/lib/png/png_io.h:25:10: fatal error: png.h: No such file or directory",
    ),
)
