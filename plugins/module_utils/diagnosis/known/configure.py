"""Lists what configure and Bazel refuse before anything is compiled."""

from ...records.source import Edit
from ..rows import CUDA_PART, EASYBUILD, GITHUB, ISSUES, PULLS, Fix, Rank, Signature, When

# The SHA-256 of the wheel of h5py 3.12.1 for each minor version of Python 3.
_H5PY_FOR_ARM64 = {
    9: "6fdf6d7936fa824acfa27305fe2d9f39968e539d831c5bae0e0d83ed521ad1ac",
    10: "3b15d8dbd912c97541312c0e07438864d27dbca857c5ad634de68110c6beb1c2",
    11: "1473348139b885393125126258ae2d70753ef7e9cec8e7848434f385ae72069e",
    12: "050a4f2c9126054515169c49cb900949814987f0c7ae74c341b0c9f9b5056834",
}

SIGNATURES = (
    Signature(
        name="bazel-named",
        cause="bazel-version",
        patterns=(
            r"Please (upgrade|downgrade) your bazel installation",
            r"ERROR: The project you.re trying to build requires Bazel",
            r"[Bb]azel version.*[,;] expected at (least|most)",
        ),
        wrong="This Bazel is not one that the checkout accepts.",
        remedy="Unset tf_bazel_version, so that the checkout chooses, or set it to the version that the line names.",
        source=ISSUES + "77176",
        example="Please downgrade your bazel installation to version 0.26.1 or lower to build TensorFlow!",
    ),
    Signature(
        name="bazel-language",
        cause="bazel-version",
        patterns=(
            r"ERROR.*Unrecognized option: --(experimental|incompatible|noincompatible|noexperimental|enable"
            r"|noenable)_",
            r"ERROR.*--(experimental|incompatible|noincompatible|enable|noenable)_\S+ :: Unrecognized option",
            r"The native (http_archive|new_http_archive|git_repository) rule is deprecated",
            r"ERROR.*WORKSPACE file is disabled",
            r"(use|flag|[Uu]se|with) .?--incompatible_\w+=false",
            r"ERROR: .*name '\w+' is not defined",
            r"cfg must be either 'host' or 'target'",
            r"(ERROR|Error in \w+:).*(unexpected keyword|has no (field|method)|no such attribute"
            r"|does not have mandatory provider)",
            r"Error: '\w+' value has no field or method",
            r"type 'depset' is not iterable",
        ),
        wrong=(
            "The checkout's rules are written for another Bazel: this one lacks, or has dropped, something that they "
            "use."
        ),
        remedy=(
            "Unset tf_bazel_version, so that the checkout chooses. By hand, use the version in .bazelversion or "
            "configure.py."
        ),
        source=GITHUB + "tensorflow/tensorboard/issues/1903",
        example=(
            "ERROR: /w/tensorflow/build_defs.bzl:175:24: rule() got unexpected keyword argument "
            "'incompatible_use_toolchain_transition'"
        ),
    ),
    Signature(
        name="arm-toolchain",
        cause="bazel-version",
        patterns=(
            r"ERROR.*(does not contain a toolchain for|No default_toolchain found for) cpu .(aarch64|arm)",
            r"ERROR.*No matching toolchains found for types @bazel_tools//tools/cpp",
        ),
        wrong="The release's toolchain for CUDA, or this Bazel's own, has no entry for this architecture.",
        remedy=(
            "Unset tf_bazel_version. If it stays, add the entry with tf_patches: aarch64 in "
            "third_party/gpus/crosstool up to 1.14, or pull request 39225 for 2.2. Or set tf_version to 2.4 or "
            "later."
        ),
        source=PULLS + "39225",
        example=(
            "ERROR: /o/local_config_cuda/crosstool/BUILD:24:1: cc_toolchain_suite does not contain a toolchain for "
            "cpu 'aarch64'"
        ),
    ),
    Signature(
        name="extension-errors",
        cause="bazel-version",
        rank=Rank.HINT,
        patterns=(
            r"ERROR.*Extension (file )?'\S+' has errors",
            r"ERROR.*No repository visible as",
            r"ERROR.*is not visible from target",
            r"ERROR.*cc_toolchain_suite .* does not contain a toolchain",
            r"No toolchain found for cpu",
            r"ERROR.*(syntax error at|function '\w+' does not exist|is experimental and thus unavailable"
            r"|does not contain symbol)",
            r"ERROR: .*(No matching toolchains found|missing value for mandatory attribute|is not defined\.?$)",
        ),
        wrong=(
            "Bazel cannot load the checkout's rules, which mostly means that they are written for another version of "
            "it."
        ),
        remedy=(
            "Unset tf_bazel_version, so that the checkout chooses, and take any --cpu or --crosstool_top out of "
            "tf_bazel_flags. By hand, use the version in .bazelversion or configure.py."
        ),
        source=GITHUB + "tensorflow/java/issues/336",
        example="ERROR: error loading package '': Extension file 'closure/defs.bzl' has errors",
    ),
    Signature(
        name="old-rc-file",
        cause="undefined-config",
        patterns=(r"Config values? .?(cuda|opt|monolithic|mkl).? (is|are) not defined in any \.rc file",),
        wrong=(
            "configure has not run, or Bazel is 0.19 or later and no longer reads tools/bazel.rc, where releases up "
            "to 1.12 define their configs."
        ),
        remedy=(
            "Unset tf_bazel_version. By hand, run ./configure first, and use Bazel 0.18 or import tools/bazel.rc in "
            ".bazelrc."
        ),
        source=ISSUES + "23401",
        example="ERROR: Config value cuda is not defined in any .rc file",
    ),
    Signature(
        name="downloaded-clang",
        cause="undefined-config",
        patterns=(r"Config value .download_clang\w*. is not defined",),
        wrong="configure offers to download Clang, but the checkout has dropped the config for that.",
        remedy="Take TF_DOWNLOAD_CLANG out of tf_configure_env, and set tf_compiler. By hand, answer no.",
        source=ISSUES + "46976",
        example="ERROR: Config value 'download_clang' is not defined in any .rc file",
    ),
    Signature(
        name="config",
        cause="undefined-config",
        rank=Rank.BROAD,
        patterns=(r"Config values? .*not defined in any \.rc file",),
        wrong="The checkout defines no such --config.",
        remedy=(
            "Take it out of tf_bazel_flags, and unset tf_bazel_version. The checkout's .bazelrc lists those that it "
            "has."
        ),
        source=ISSUES + "63080",
        example="ERROR: Config value 'noaws' is not defined in any .rc file",
        fixes=(
            Fix(
                "Turn NUMA on without the config `numa`",
                When("2.14-", setting="numa", lacks_config="numa"),
                flags=("--define=with_numa_support=true",),
                replaces_config="numa",
            ),
        ),
    ),
    Signature(
        name="wheel-target",
        cause="wrong-build-target",
        patterns=(r"ERROR.*no such target '@*//tensorflow/tools/pip_package:(wheel|build_pip_package)'",),
        wrong=(
            "The wheel's target is :build_pip_package up to 2.16 and :wheel from 2.17, and the checkout has the other "
            "one."
        ),
        remedy=(
            "Take the target out of tf_bazel_flags, as tffleet reads it from the checkout. By hand, use the other name."
        ),
        source=ISSUES + "68702",
        example=(
            "ERROR: Skipping '//tensorflow/tools/pip_package:wheel': no such target "
            "'//tensorflow/tools/pip_package:wheel': not declared"
        ),
    ),
    Signature(
        name="git-refs",
        cause="wrong-build-target",
        patterns=(
            r"ERROR.*tensorflow/tools/git:gen/",
            r"ERROR.*local_config_git.*(missing input|dangling|not declared)",
        ),
        wrong=(
            "The build stamps its version from links into .git, which lead nowhere once git has packed its refs or "
            "the branch changed."
        ),
        remedy=(
            "Run `tffleet clean --older-than 0`, which discards the failed build's checkout and output, and build "
            "again. By hand, check out a new branch or a tag and run ./configure again."
        ),
        source=ISSUES + "10694",
        example=(
            "ERROR: /w/BUILD:1394:1: no such target '//tensorflow/tools/git:gen/branch_ref': not declared in package"
        ),
    ),
    Signature(
        name="target",
        cause="wrong-build-target",
        rank=Rank.BROAD,
        patterns=(r"ERROR.*(Skipping '[^']*': no such \w+ '[^@]|: no such target '@*//)",),
        wrong="The checkout has no such target.",
        remedy="Check that tf_source has tf_package, and the targets in tf_tests and tf_bazel_flags.",
        source=ISSUES + "63298",
        example="ERROR: Skipping '//tensorflow/nope:all': no such package 'tensorflow/nope': BUILD file not found",
    ),
    Signature(
        name="missing-target",
        cause="wrong-build-target",
        rank=Rank.HINT,
        patterns=(
            r"ERROR.*no such (target|package) '[^@]",
            r"pip_package/build_pip_package: No such file",
            r"command is only supported from within a workspace",
        ),
        wrong="A target, or what it builds, is not in this checkout.",
        remedy=(
            "Check that tf_source is a whole TensorFlow tree, and the targets in tf_tests and tf_bazel_flags. By "
            "hand, run Bazel in the tree's root."
        ),
        source=ISSUES + "63298",
        example="bash: bazel-bin/tensorflow/tools/pip_package/build_pip_package: No such file or directory",
    ),
    Signature(
        name="system-library-rule",
        cause="bad-setting",
        patterns=(
            r"ERROR.*no such target '@+(com_google_\w+|absl_py|flatbuffers|com_github_grpc_grpc|pybind11"
            r"|boringssl|jsoncpp_git)//",
        ),
        wrong="The rules for a system library lack a target that the bundled one has.",
        remedy=(
            "Take that library out of tf_system_libs (TF_SYSTEM_LIBS), or add the target under third_party/systemlibs "
            "with tf_patches."
        ),
        source=EASYBUILD + "2.13.0_add-missing-system-protobuf-targets.patch",
        example=(
            "ERROR: /w/BUILD:2454:17: no such target '@com_google_protobuf//:well_known_types_py_pb2_genproto': not "
            "declared"
        ),
    ),
    Signature(
        name="cuda-wheel",
        cause="bad-setting",
        patterns=(r"TF wheel shouldn.t be built with CUDA dependencies",),
        wrong="With hermetic CUDA the wheel must be built without CUDA's libraries in it.",
        remedy=(
            "Add --config=cuda_wheel after --config=cuda. tffleet does so for tf_cuda, so take --config=cuda out of "
            "tf_bazel_flags."
        ),
        source=ISSUES + "86405",
        example=(
            "Error in fail: TF wheel shouldn't be built with CUDA dependencies. Please provide `--config=cuda_wheel` "
            "for bazel build command."
        ),
    ),
    Signature(
        name="nccl-label",
        cause="cuda-not-found",
        patterns=(r"error loading package '@local_config_nccl//'.*cuda_build_defs\.bzl",),
        wrong="2.15's rule for an installed NCCL names a file that has moved.",
        remedy=(
            "Add the commit 1536f2ca228099f0cf7793d3031d9b9bebbf03ed to tf_patches, or unset tf_nccl so that NCCL is "
            "built from source."
        ),
        source=ISSUES + "62930",
        example=(
            "ERROR: /w/BUILD:203:10: error loading package '@local_config_nccl//': Label "
            "'//tensorflow/platform/default:cuda_build_defs.bzl' is invalid"
        ),
        fixes=(
            Fix(
                "Correct the label in the rule for an installed NCCL",
                When("2.15", cuda="-"),
                edits=(
                    Edit(
                        file="system.BUILD.tpl",
                        pattern=r'"(@\w+)?//tensorflow(/platform/default:cuda_build_defs\.bzl")',
                        replacement=r'"@local_tsl//tsl\2',
                    ),
                ),
            ),
        ),
    ),
    Signature(
        name="hermetic-cuda-version",
        cause="cuda-not-found",
        patterns=(r"rror.*The supported (CUDA|CUDNN|NCCL) versions are",),
        wrong="The release's rules can download only the versions that the line lists.",
        remedy="Set tf_cuda and tf_cudnn to one of them, in full, or use an installed toolkit with tf_cuda_paths.",
        source=ISSUES + "88029",
        example=(
            'Error in fail: The supported CUDA versions are ["12.3.2", "12.5.1"]. Please provide a supported version.'
        ),
    ),
    Signature(
        name="cudart-name",
        cause="cuda-not-found",
        patterns=(
            r"No library found under: .*libcudart\.so\.11\.[1-9]",
            r"[Cc]annot find cuda library libcu(blas|solver|fft|rand|sparse)\.so\.10\.[12]",
        ),
        wrong=(
            "This CUDA is newer than the release, and numbers or places its libraries otherwise than the release "
            "expects."
        ),
        remedy=(
            "Set tf_cuda to the release's tested version, or tf_version to a later release (1.14 for CUDA 10.1, 2.4 "
            "for 11.1). A link by the expected name also serves."
        ),
        source=ISSUES + "45001",
        example="No library found under: /usr/local/cuda-11.1/lib64/libcudart.so.11.1",
    ),
    Signature(
        name="cuda-not-configured",
        cause="cuda-not-found",
        patterns=(
            r"ERROR.*no such (target|package) '@+local_config_cuda//(crosstool|cuda:)",
            r"[Bb]uilding with --config=cuda but TensorFlow is not configured",
            r"CUDA_TOOLKIT_PATH: unbound variable",
        ),
        wrong="Bazel is told to use CUDA, but configure's answers for it are missing or incomplete.",
        remedy=(
            "Set tf_cuda, and take --config=cuda out of tf_bazel_flags. By hand, run ./configure again as the same "
            "user, answer yes to CUDA, and run `bazel clean --expunge`."
        ),
        source=ISSUES + "6094",
        example=(
            "ERROR: no such target '@local_config_cuda//crosstool:toolchain': target 'toolchain' not declared in "
            "package 'crosstool'"
        ),
    ),
    Signature(
        name="tensorrt-not-found",
        cause="cuda-not-found",
        patterns=(
            r"ould not find any \S*(NvInfer|nvinfer)",
            r"fatal error: .?\S*Nv(Infer|Utils)\w*\.h(: No such file|. file not found)",
            r"Invalid path to TensorRT",
        ),
        wrong=(
            "TensorRT's headers or libraries are not where the build looks, or are of a version that it does not know."
        ),
        remedy=(
            "Set tf_tensorrt to false, or install the release's TensorRT with its headers and add its folder to "
            "tf_cuda_paths."
        ),
        source=ISSUES + "46173",
        example="Could not find any NvInferVersion.h matching version '' in any subdirectory:",
    ),
    Signature(
        name="rocm",
        cause="missing-tool",
        patterns=(
            r"[Cc]annot find rocm library",
            r"rror.*(ROCm Configuration Error|find_rocm_config)",
        ),
        wrong="ROCm lacks a library, or is of a version that keeps it elsewhere than the release expects.",
        remedy=(
            "Install the ROCm of the release's time with all its libraries, or set tf_source to AMD's fork at the "
            "branch for this ROCm. Or set tf_rocm to false."
        ),
        source=GITHUB + "rocm-arch/tensorflow-rocm/issues/5",
        example="Error in fail: Cannot find rocm library hip_hcc",
    ),
    Signature(
        name="cuda-not-found",
        cause="cuda-not-found",
        rank=Rank.BROAD,
        patterns=(
            r"No library found under: .*lib(cu|nccl|nv)",
            rf"ould not find any \S*{CUDA_PART}",
            rf"[Cc]annot find (cuda library |-l)?\S*{CUDA_PART}",
            rf"Invalid path to {CUDA_PART}",
            rf"Cuda Configuration Error: .*(find|found|does not exist|does not match|{CUDA_PART})",
            r"Inconsistent CUDA toolkit path",
            r"rror: Invalid (CUDA|TF_NCCL) setting",
            r"rror: Invalid \w*(CUDA|CUDNN|NCCL|TENSORRT)_(VERSION|\w*PATHS?) setting",
            r"rror.*(No library found under|[Ff]ailed to run find_cuda_config)",
            rf"fatal error: .?\S*({CUDA_PART}|nvml|fatbinary|nvToolsExt|cub/)\w*\.(h|cuh)(: No such file"
            rf"|. file not found)",
            r"nvcc: (command )?not found",
            r"local_config_cuda.*Genrules without outputs",
        ),
        wrong=(
            "A header or library of CUDA, cuDNN or NCCL is not where the build looks, or is of another version than "
            "it was told."
        ),
        remedy=(
            "Install that part with its headers, set tf_cuda_paths to all the folders that hold them (often /usr "
            "too), and tf_cuda, tf_cudnn and tf_nccl to their versions. Or unset these, and tffleet supplies the "
            "tested ones. From 2.18, set tf_cuda_hermetic, and leave out LOCAL_CUDA_PATH."
        ),
        source=ISSUES + "53621",
        example="Could not find any cudnn.h, cudnn_version.h matching version '8' in any subdirectory:",
    ),
    Signature(
        name="python-lock",
        cause="python-dependency",
        patterns=(
            r"rror.*Could not find (requirements_lock|.?python)",
            r"^ *Could not find requirements_lock",
            r"rror.*Specified python version: \S+ .*(not|Python versions)",
        ),
        wrong="Bazel brings its own Python, and the release has no packages pinned for the version that was asked for.",
        remedy=(
            "Set tf_python to a version with a requirements_lock file in the checkout. By hand, set "
            "HERMETIC_PYTHON_VERSION or TF_PYTHON_VERSION."
        ),
        source=ISSUES + "72166",
        example="Error in fail: Could not find requirements_lock.txt file matching specified Python version.",
    ),
    Signature(
        name="python-for-configure",
        cause="python-dependency",
        patterns=(
            r"Problem getting (numpy|python) include path",
            r"rror.*Invalid python library path",
        ),
        wrong="The configured Python does not run, or lacks NumPy or distutils.",
        remedy=(
            "Take PYTHON_BIN_PATH and PYTHON_LIB_PATH out of tf_configure_env, and set tf_python. By hand, install "
            "numpy and setuptools for that very Python and run ./configure again."
        ),
        source=ISSUES + "53640",
        example="Python Configuration Error: Problem getting numpy include path.",
    ),
    Signature(
        name="clang-without-version",
        cause="ccache",
        despite_noise=True,
        given=r"(in disable_clang_offsetof_extension|Error: 'NoneType' object has no attribute)",
        patterns=(r"current clang installation version unknown",),
        wrong=(
            "configure cannot read a version from the clang that it was given, mostly ccache's link, and then crashes."
        ),
        remedy=(
            "Set tf_compiler to the real Clang, such as /usr/bin/clang, and take the compiler's path out of "
            "tf_configure_env. Or add pull request 126064 with tf_patches."
        ),
        source=ISSUES + "125939",
        example=(
            "WARNING: current clang installation version unknown.\n"
            "AttributeError: 'NoneType' object has no attribute 'split'"
        ),
    ),
    Signature(
        name="path-for-a-shell",
        cause="bad-setting",
        rank=Rank.HINT,
        patterns=(r"^sh: (line )?1: /\S+: No such file or directory",),
        wrong=(
            "A rule passes a path to the shell unquoted, and the path holds a space or a character such as &, or is "
            "gone."
        ),
        remedy=(
            "Set tf_home to a path of plain letters and digits, and likewise tf_python and tf_cuda_paths. By hand, "
            "move the checkout and the environment, and run ./configure again."
        ),
        source=ISSUES + "70603",
        example=("Error in fail: Repository command failed\nsh: line 1: /home/u/R: No such file or directory"),
    ),
    Signature(
        name="empty-headers",
        cause="python-dependency",
        patterns=(r"local_(execution_)?config_python.*Genrules without outputs",),
        wrong="The folder of Python's or NumPy's headers is empty or missing.",
        remedy="Install python3-dev or python3-devel for the version in tf_python, and NumPy for it.",
        source="https://www.tensorflow.org/install/source",
        example=(
            "ERROR: /o/external/local_config_python/BUILD:9:8: in outs attribute of genrule rule: Genrules without "
            "outputs don't make sense"
        ),
    ),
    Signature(
        name="bazel-pip",
        cause="python-dependency",
        rank=Rank.HINT,
        patterns=(
            r"whl_library \S+ failed",
            r"Could not find an activated virtualenv",
        ),
        wrong="The pip that Bazel runs could not get a package that the release pins.",
        remedy=(
            "Set tf_python to a version that the release supports. Give pip its proxy or index in tf_network_env, and "
            "unset PIP_REQUIRE_VIRTUALENV."
        ),
        source=GITHUB + "bazel-contrib/rules_python/issues/1755",
        example="Error in fail: whl_library pypi_numpy failed: Collecting numpy==1.26.0",
        fixes=(
            Fix(
                "Have Bazel's pip take h5py 3.12.1, since 3.11.0 has no wheel for arm64 and no longer compiles",
                When("2.17-2.19", architecture="aarch64", full_only=True),
                ISSUES + "94277",
                edits=tuple(
                    Edit(
                        file=f"requirements_lock_3_{minor}.txt",
                        pattern=r"h5py==3\.11\.0(\s*\\\s+--hash=\S+)*",
                        replacement=f"h5py==3.12.1 --hash=sha256:{digest}",
                    )
                    for minor, digest in _H5PY_FOR_ARM64.items()
                ),
            ),
        ),
    ),
    Signature(
        name="option",
        cause="bad-setting",
        rank=Rank.HINT,
        patterns=(r"ERROR.*(Unrecognized option|While parsing option|Invalid options syntax)",),
        wrong="This Bazel does not know the option, or its value.",
        remedy=(
            "Remove it from tf_bazel_flags, or spell it as this Bazel does: --local_resources, for one, changed its "
            "form."
        ),
        source="https://bazel.build/reference/command-line-reference",
        example=(
            "ERROR: While parsing option --local_resources=2048,.5,1.0: Must be in the form of a name=value assignment"
        ),
    ),
)
