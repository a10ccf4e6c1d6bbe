# One row for each stand-in checkout, in the order of their commits. template/ reads these fields.
#   bazel       file: .bazelversion. least and most: configure.py's bounds. constants: it names them.
#               asks: how configure asks for the version. workspace: the bound in WORKSPACE, where it differs.
#   questions   what configure asks besides Python, CUDA, compilers and flags, in its order
#   cuda        how configure is told where CUDA is: folders (one for each library), search (TF_CUDA_PATHS), hermetic
#   rc          the file that defines the configs
#   bundles     third-party code that a current glibc or libstdc++ rejects, as it does in that release
#   requires    what the wheel requires besides six
"1.4.0":
  tag: v1.4.0
  version: 1.4.0
  bazel: {least: 0.5.4, asks: version}
  questions: [TF_NEED_JEMALLOC, TF_NEED_GCP, TF_NEED_HDFS, TF_NEED_S3, TF_ENABLE_XLA, TF_NEED_GDR, TF_NEED_VERBS,
              TF_NEED_OPENCL, TF_NEED_MPI]
  cuda: folders
  rc: tools/bazel.rc
  configs: [cuda, cuda_clang, sycl]
  bundles: [grpc]
  packaging: script
"r1.12":
  branch: r1.12
  tag: v1.12.3
  version: 1.12.3
  bazel: {least: 0.15.0, asks: version}
  questions: [TF_NEED_IGNITE, TF_ENABLE_XLA, TF_NEED_OPENCL_SYCL, TF_NEED_ROCM, TF_NEED_MPI, TF_SET_ANDROID_WORKSPACE]
  cuda: folders
  rc: tools/bazel.rc
  configs: [mkl, monolithic, cuda, cuda_clang, sycl, rocm, gdr, verbs, ngraph]
  bundles: [grpc, com_google_absl]
  packaging: script
"1.15.0-rc3":
  tag: v1.15.0-rc3
  version: 1.15.0-rc3
  bazel: {workspace: 0.19.0, least: 0.24.1, most: 0.26.1, constants: true, asks: version}
  questions: [TF_ENABLE_XLA, TF_NEED_OPENCL_SYCL, TF_NEED_ROCM, TF_NEED_MPI, TF_SET_ANDROID_WORKSPACE]
  cuda: search
  rc: .bazelrc
  configs: [mkl, monolithic, numa, cuda, cuda_clang, tensorrt, sycl, rocm, gdr, verbs, ngraph, dynamic_kernels, v2,
            noaws, nogcp, nohdfs, noignite, nokafka, nonccl]
  bundles: [grpc, hwloc, com_google_absl]
  packaging: script
"2.7.0":
  tag: v2.7.0
  version: 2.7.0
  requires: [tensorflow-io-gcs-filesystem >= 0.21.0]
  bazel: {file: 3.7.2, least: 3.7.2, most: 4.99.0, constants: true, asks: --version}
  questions: [TF_NEED_ROCM, TF_SET_ANDROID_WORKSPACE]
  cuda: search
  rc: .bazelrc
  configs: [mkl, mkl_aarch64, monolithic, numa, cuda, cuda_clang, tensorrt, rocm, dynamic_kernels, v1, v2,
            noaws, nogcp, nohdfs, nonccl]
  packaging: script
"2.8.0":
  tag: v2.8.0
  version: 2.8.0
  bazel: {file: 4.2.1, least: 4.2.1, most: 4.99.0, constants: true, asks: --version}
  questions: [TF_NEED_ROCM, TF_SET_ANDROID_WORKSPACE]
  cuda: search
  rc: .bazelrc
  configs: [mkl, mkl_aarch64, monolithic, numa, cuda, cuda_clang, tensorrt, rocm, dynamic_kernels, v1, v2,
            noaws, nogcp, nohdfs, nonccl]
  packaging: script
"2.14.1":
  tag: v2.14.1
  version: 2.14.1
  bazel: {file: 6.1.0, asks: --version}
  questions: [TF_NEED_ROCM, TF_SET_ANDROID_WORKSPACE]
  cuda: search
  rc: .bazelrc
  configs: [mkl, mkl_aarch64, monolithic, cuda, cuda_clang, tensorrt, rocm, dynamic_kernels, v1, v2,
            noaws, nogcp, nohdfs, nonccl]
  packaging: script
  lite: true
"2.17.0":
  tag: v2.17.0
  version: 2.17.0
  bazel: {file: 6.5.0, asks: --version}
  questions: [TF_NEED_ROCM, TF_SET_ANDROID_WORKSPACE]
  cuda: search
  rc: .bazelrc
  configs: [mkl, mkl_aarch64, monolithic, cuda, cuda_clang, tensorrt, rocm, dynamic_kernels, v1, v2, nogcp, nonccl]
  packaging: wheel
"2.20.0":
  tag: v2.20.0
  version: 2.20.0
  bazel: {file: 7.4.1, asks: --version}
  questions: [TF_NEED_ROCM, TF_SET_ANDROID_WORKSPACE]
  cuda: hermetic
  rc: .bazelrc
  configs: [mkl, mkl_aarch64, monolithic, cuda, cuda_clang, cuda_nvcc, cuda_wheel, rocm, dynamic_kernels, v1, v2,
            nogcp, nonccl]
  packaging: wheel
"2.22.0":
  tag: v2.22.0
  version: 2.22.0
  bazel: {file: 7.7.0, asks: --version}
  questions: [TF_NEED_ROCM, TF_SET_ANDROID_WORKSPACE]
  cuda: hermetic
  rc: .bazelrc
  configs: [mkl, mkl_aarch64, monolithic, cuda, cuda_clang, cuda_nvcc, cuda_wheel, clang_local, rocm, dynamic_kernels,
            v1, v2, nogcp, nonccl]
  packaging: wheel
