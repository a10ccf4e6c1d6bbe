"""Parts that a build can do without, known by where the error is and not by its words."""

from ..rows import GITHUB, ISSUES, PULLS, Fix, Rank, Signature, When

SIGNATURES = (
    Signature(
        name="aws",
        cause="compile-error",
        patterns=(
            r"undefined (reference to|symbol:) .?(Aws::|aws_|_ZN3Aws)",
            r"external/aws\S*:[0-9]+: (fatal )?error",
        ),
        wrong="The bundled AWS SDK, which serves only s3:// paths, does not build for this platform or compiler.",
        remedy="Add --config=noaws to tf_bazel_flags.",
        source=GITHUB + "aws/aws-sdk-cpp/issues/836",
        example="libtensorflow_framework.so.2: error: undefined reference to 'aws_checksums_do_cpu_id'",
        fixes=(
            Fix(
                "Leave out the AWS SDK, which does not build for arm64",
                When("1.13-2.2", architecture="aarch64", full_only=True),
                flags=("--config=noaws",),
            ),
        ),
    ),
    Signature(
        name="openmp",
        cause="compile-error",
        patterns=(r"undefined (reference to|symbol:) .?(symbol .)?(omp_|GOMP_|__kmpc_)",),
        wrong="The code was compiled with OpenMP, and OpenMP's library was not linked.",
        remedy=(
            "Add --linkopt=-fopenmp and --host_linkopt=-fopenmp to tf_bazel_flags, or take -fopenmp out of tf_copts "
            "and set tf_mkl to false."
        ),
        source=PULLS + "43889",
        example="ImportError: /env/lib/_pywrap_tensorflow_internal.so: undefined symbol: omp_get_max_threads",
    ),
    Signature(
        name="onednn-stream",
        cause="compile-error",
        patterns=(r"error: no matching function for call to .MakeOneDnnStream",),
        wrong=(
            "From 2.16, XLA does not compile with the OpenMP build of oneDNN that the configs mkl and mkl_aarch64 "
            "ask for."
        ),
        remedy=(
            "Take those configs out of tf_bazel_flags, and set tf_mkl, which takes mkl_threadpool or "
            "mkl_aarch64_threadpool in their place."
        ),
        source=ISSUES + "64518",
        example="xla/service/cpu/onednn_matmul.cc:186:24: error: no matching function for call to 'MakeOneDnnStream'",
        fixes=tuple(
            Fix(
                "Run oneDNN on TensorFlow's thread pool, since XLA does not compile with its OpenMP build",
                When("2.16-", architecture=architecture, setting="mkl", config=f"{config}_threadpool", full_only=True),
                flags=(f"--config={config}_threadpool",),
                replaces_config=config,
            )
            for architecture, config in (("x86_64", "mkl"), ("aarch64", "mkl_aarch64"))
        ),
    ),
    Signature(
        name="hwloc",
        cause="compile-error",
        rank=Rank.HINT,
        patterns=(
            r"undefined (reference to|symbol:) .?hwloc_",
            r"external/hwloc/\S+:[0-9]+: (fatal )?error",
        ),
        wrong="The bundled hwloc, which serves only NUMA, does not build for this platform.",
        remedy="Set tf_numa to false, or add the fix with tf_patches: pull request 47762 for aarch64.",
        source=PULLS + "47762",
        example="topology.o: undefined reference to `hwloc_linuxio_component'",
    ),
    Signature(
        name="onednn",
        cause="compile-error",
        rank=Rank.HINT,
        patterns=(
            r"(mkl|onednn|dnnl|compute_library)\S*:[0-9]+: (fatal )?error",
            r"undefined (reference to|symbol:) .?(dnnl|mkldnn|arm_compute|tensorflow::Mkl)",
        ),
        wrong="oneDNN (MKL), or the code that calls it, does not build with these options.",
        remedy=(
            "Set tf_mkl to false, and take any --config=mkl out of tf_bazel_flags. From 2.5 the plain build for "
            "x86-64 has oneDNN, which TF_ENABLE_ONEDNN_OPTS=1 turns on. If it stays, set tf_compiler to the "
            "release's tested one."
        ),
        source=GITHUB + "tensorflow/serving/issues/1958",
        example="tensorflow/core/kernels/mkl/mkl_conv_ops.cc:12:3: error: 'memory' has not been declared",
    ),
    Signature(
        name="xnnpack",
        cause="compile-error",
        rank=Rank.HINT,
        patterns=(
            r"(XNNPACK|xnnpack|KleidiAI)/\S+:[0-9]+: (fatal e|e|E)rror",
            r"undefined (reference to|symbol:) .?xnn_",
        ),
        wrong=(
            "XNNPACK does not build with this compiler, or with a -march or -mfpu that overrides those of its kernels."
        ),
        remedy=(
            "Set tf_compiler to the release's tested one, and take -m flags out of tf_copts. Or leave it out: "
            "--define=tflite_with_xnnpack=false in tf_bazel_flags."
        ),
        source=GITHUB + "floe/backscrub/issues/93",
        example="external/XNNPACK/src/xnnpack/intrinsics-polyfill.h:18:1: error: redefinition of '_mm_loadu_si32'",
    ),
    Signature(
        name="nccl",
        cause="compile-error",
        rank=Rank.HINT,
        patterns=(
            r"nccl_archive/\S+(:[0-9]+|\([0-9]+\)): (fatal )?error",
            r"nvlink (error|fatal) +:",
        ),
        wrong="The bundled NCCL does not build with this CUDA or for one of these compute capabilities.",
        remedy=(
            "Add --config=nonccl to tf_bazel_flags if no job spans GPUs, or set tf_nccl to an installed one. "
            "Otherwise set tf_cuda to the tested version, and take Jetson's 5.3 out of tf_cuda_capabilities."
        ),
        source=GITHUB + "NVIDIA/nccl/issues/202",
        example=(
            "nvlink error   : entry function 'ncclAllReduce' with max regcount of 80 calls function 'f' with "
            "regcount of 92"
        ),
    ),
    Signature(
        name="networks",
        cause="compile-error",
        rank=Rank.HINT,
        patterns=(r"contrib/(verbs|gdr|mpi|mpi_collectives|kafka|ignite)/\S+:[0-9]+: (fatal )?error",),
        wrong="An optional transport of 1.x, which few build, does not compile.",
        remedy=(
            "Leave it out: set tf_mpi to false, take TF_NEED_VERBS and TF_NEED_GDR out of tf_configure_env, or add "
            "--config=nokafka or --config=noignite to tf_bazel_flags."
        ),
        source=ISSUES + "23618",
        example="tensorflow/contrib/verbs/rdma_mgr.cc:34:1: error: 'ProcessState' has not been declared",
    ),
    Signature(
        name="nvcc-lane-id",
        cause="compile-error",
        patterns=(r"error: identifier .__nvvm_read_ptx_sreg_\w+. is undefined",),
        wrong=(
            "nvcc has Clang as its host compiler, and 2.18 and 2.19 then take code that is meant for Clang's own "
            "CUDA compiler."
        ),
        remedy=(
            "Let Clang compile the kernels: take --config=cuda_nvcc out of tf_bazel_flags, and TF_NVCC_CLANG and "
            "TF_CUDA_CLANG out of tf_configure_env. Or add pull request 90579 with tf_patches."
        ),
        source=ISSUES + "90578",
        example='gpu_device_functions.h(198): error: identifier "__nvvm_read_ptx_sreg_laneid" is undefined',
    ),
    Signature(
        name="nvcc-kernel",
        cause="compile-error",
        rank=Rank.HINT,
        patterns=(
            r"\.(cu|cuh|cc|cpp|h|hpp|inc)\([0-9]+\): (catastrophic )?error( #\S+)?: ",
            r"error(s)? detected in the compilation of",
        ),
        wrong="nvcc does not compile a GPU kernel with this pair of CUDA and host compiler.",
        remedy="Unset tf_compiler, and set tf_cuda to the release's tested version.",
        source=ISSUES + "62459",
        example='tensorflow/core/kernels/a.h(48): error: no instance of overloaded function "Load" matches',
    ),
    Signature(
        name="clang-kernel",
        cause="compile-error",
        rank=Rank.HINT,
        given=r"error(s)? generated when compiling for (sm_|host)",
        patterns=(r":[0-9]+:[0-9]+: error: ", r"error(s)? generated when compiling for sm_"),
        wrong="Clang does not compile a GPU kernel with this CUDA.",
        remedy=(
            "Set tf_cuda and tf_compiler to the release's tested versions. If it stays, set tf_compiler to GCC, so "
            "that nvcc compiles the kernels."
        ),
        source=ISSUES + "62459",
        example="a.cu.cc:4:1: error: no matching function\n1 error generated when compiling for sm_86.",
    ),
)
