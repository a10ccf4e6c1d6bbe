"""Lists the known failures of the first call on a GPU."""

from ..rows import CUDA_LIBRARY, GITHUB, ISSUES, Rank, Signature

_NO_GPU = r"(failed call to cuInit|Could not load dynamic library .libcuda\.so)"

SIGNATURES = (
    Signature(
        name="driver-mismatch",
        cause="cuda-runtime-missing",
        despite_noise=True,
        patterns=(
            r"kernel version \S+ does not match DSO version",
            r"Driver/library version mismatch",
            r"CUDA_ERROR_(SYSTEM_DRIVER_MISMATCH|COMPAT_NOT_SUPPORTED_ON_DEVICE)",
        ),
        wrong=(
            "NVIDIA's kernel module and its libraries are of different versions, mostly because the driver was "
            "upgraded. No tf_ setting mends that."
        ),
        remedy=(
            "Reboot the host. If it stays, remove the other driver's libcuda or CUDA's compat folder from the library "
            "path, or install the driver again."
        ),
        source=ISSUES + "22525",
        example=(
            "E cuda_diagnostics.cc:303] kernel version 384.130.0 does not match DSO version 375.66.0 -- cannot find "
            "working devices"
        ),
    ),
    Signature(
        name="driver-too-old",
        cause="cuda-runtime-missing",
        patterns=(
            r"(rror|[Ss]tatus).*CUDA driver version is insufficient",
            r"rror.*(cudaErrorInsufficientDriver|UNSUPPORTED_PTX_VERSION"
            r"|PTX was compiled with an unsupported toolchain)",
        ),
        wrong="The host's driver is older than this CUDA needs, or the libcuda that was loaded is not the driver's.",
        remedy=(
            "Upgrade the driver, or lower tf_cuda to the version that nvidia-smi shows. In a container, start it "
            "with --gpus, and take CUDA's stubs off LD_LIBRARY_PATH."
        ),
        source=ISSUES + "23263",
        example=(
            "InternalError: cudaGetDevice() failed. Status: CUDA driver version is insufficient for CUDA runtime "
            "version"
        ),
    ),
    Signature(
        name="no-driver",
        cause="cuda-runtime-missing",
        patterns=(
            r"NVIDIA-SMI has failed",
            r"ailed to initialize NVML",
            r"(Error|libraries): lib(cuda|nvidia-\w+)\.so[0-9.]*: cannot open shared object file",
            r"ERROR: could not insert .nvidia",
        ),
        wrong="NVIDIA's driver is not installed or not loaded, or a container was started without it.",
        remedy=(
            "Install the driver for the running kernel and reboot, or start the container with --gpus. For a host "
            "with no GPU, set tf_cuda to false."
        ),
        source=ISSUES + "5473",
        example="ImportError: libcuda.so.1: cannot open shared object file: No such file or directory",
    ),
    Signature(
        name="driver-start",
        cause="cuda-runtime-missing",
        despite_noise=True,
        patterns=(
            r"failed call to cuInit: .*CUDA_ERROR_(UNKNOWN|SYSTEM_NOT_READY)",
            r"(rror|Internal|INTERNAL).*(CUDA_ERROR_UNKNOWN|Status: unknown error|system not yet initialized)",
        ),
        wrong=(
            "The driver is there but does not start, as when nvidia_uvm is not loaded or after a suspend. No tf_ "
            "setting mends that."
        ),
        remedy=(
            "Install nvidia-modprobe and reboot, or load nvidia_uvm again. With NVSwitch, start nvidia-fabricmanager."
        ),
        source=ISSUES + "394",
        example="E cuda_driver.cc:300] failed call to cuInit: CUDA_ERROR_UNKNOWN: unknown error",
    ),
    Signature(
        name="no-device",
        cause="cuda-runtime-missing",
        despite_noise=True,
        given=r"(tffleet refuses: .*GPU|Error: .*(GPU|gpu)|Num GPUs Available: +0)",
        patterns=(r"failed call to cuInit: .*(CUDA_ERROR_NO_DEVICE|UNKNOWN ERROR \((34|303)\))",),
        wrong=(
            "The process sees no GPU: the driver is not loaded, the container or batch job was given none, or "
            "CUDA_VISIBLE_DEVICES hides it."
        ),
        remedy=(
            "Check `nvidia-smi` as that user, start the container with --gpus, and unset CUDA_VISIBLE_DEVICES. For "
            "a host with no GPU, set tf_cuda to false."
        ),
        source=ISSUES + "808",
        example=(
            "E cuda_driver.cc:481] failed call to cuInit: CUDA_ERROR_NO_DEVICE\ntffleet refuses: TensorFlow sees no GPU"
        ),
    ),
    Signature(
        name="no-libcuda",
        cause="cuda-runtime-missing",
        despite_noise=True,
        given=r"kernel reported version is: [0-9]",
        patterns=(r"libcuda reported version is: .*unable to find libcuda",),
        wrong="TensorFlow skips the GPU: the driver's kernel module is loaded, and its libcuda is not to be found.",
        remedy=(
            "Install the driver's libraries in the module's version, or start the container with --gpus. No tf_ "
            "setting mends that."
        ),
        source="https://www.tensorflow.org/install/docker",
        example=(
            "I cuda_diagnostics.cc:200] libcuda reported version is: NOT_FOUND: was unable to find libcuda.so DSO\n"
            "I cuda_diagnostics.cc:204] kernel reported version is: 535.54.3"
        ),
    ),
    Signature(
        name="libdevice",
        cause="cuda-runtime-missing",
        despite_noise=True,
        patterns=(
            r"(Error|INTERNAL|Internal|error).*libdevice not found",
            r"Error.*JIT compilation failed",
            r"libdevice is required by this HLO module but was not found",
        ),
        wrong=(
            "XLA compiles kernels at run time and needs nvvm/libdevice, which comes with nvcc and not with CUDA's "
            "libraries."
        ),
        remedy=(
            "Run `tffleet rollout`, which supplies it for a host with tf_cuda. By hand, install cuda-nvcc and set "
            "XLA_FLAGS=--xla_gpu_cuda_data_dir to the folder that holds nvvm."
        ),
        source=GITHUB + "conda-forge/tensorflow-feedstock/issues/369",
        example=(
            "W op_kernel.cc:1839] OP_REQUIRES failed at xla_ops.cc:574 : INTERNAL: libdevice not found at "
            "./libdevice.10.bc"
        ),
    ),
    Signature(
        name="bad-ptxas",
        cause="cuda-runtime-missing",
        patterns=(
            r"ptxas \S+ has a bug that we think can affect XLA",
            r"ptxas returned an error during compilation.*(too old|Unsupported \.version|not defined for option)",
        ),
        wrong="XLA refuses this ptxas: 12.3.103 has a bug, and an old one does not know the GPU.",
        remedy="Put another ptxas first on the PATH, or set tf_cuda to a later version, such as 12.4.",
        source=ISSUES + "68966",
        example=(
            "F nvptx_compiler.cc:619] ptxas returned an error during compilation of ptx to sass: 'INTERNAL: ptxas "
            "12.3.103 has a bug that we think can affect XLA.'"
        ),
    ),
    Signature(
        name="no-ptxas",
        cause="cuda-runtime-missing",
        despite_noise=True,
        patterns=(
            r"(^[A-Za-z_.]*Error|: F \S+|^F[0 ]).*(Failed to launch ptxas|ptxas not found"
            r"|find a suitable version of ptxas|No PTX compilation provider)",
            r"OP_REQUIRES failed .*(Failed to launch ptxas|ptxas not found|suitable version of ptxas"
            r"|No PTX compilation provider)",
        ),
        wrong="XLA compiles kernels at run time and needs ptxas, which comes with nvcc and not with CUDA's libraries.",
        remedy=(
            "Run `tffleet rollout`, which supplies it for a host with tf_cuda. By hand, install cuda-nvcc and put its "
            "bin on the PATH."
        ),
        source=ISSUES + "60737",
        example=(
            "F nvptx_compiler.cc:492] ptxas returned an error during compilation of ptx to sass: 'INTERNAL: Failed to "
            "launch ptxas'"
        ),
    ),
    Signature(
        name="cudnn-version",
        cause="cuda-runtime-missing",
        patterns=(r"Loaded runtime CuDNN library: .* but source was compiled with",),
        wrong="The cuDNN that was loaded is older than the wheel's, or of another major version.",
        remedy=(
            "Run `tffleet rollout`, and take the other cuDNN off LD_LIBRARY_PATH. Or set tf_cudnn to the host's "
            "version and build again."
        ),
        source="https://www.tensorflow.org/install/source#gpu",
        example="E cuda_dnn.cc:359] Loaded runtime CuDNN library: 8.0.5 but source was compiled with: 8.1.0.",
    ),
    Signature(
        name="cuda-library",
        cause="cuda-runtime-missing",
        patterns=(
            rf"(Error|libraries): {CUDA_LIBRARY}\S*\.so[0-9.]*: cannot open shared object file",
            rf"Error.*Could not (find|load) ((dynamic )?library .?{CUDA_LIBRARY}|cudnn)",
            r"ould not load library libcudnn",
            r"Unable to load any of .libcudnn",
            r"Error: .*version .lib(cu|nccl|nv)\S+ not found",
        ),
        wrong="A CUDA library of exactly this version is not on the host, or not where the loader looks.",
        remedy=(
            "Run `tffleet rollout`, which supplies the libraries for tf_cuda, or name their folders in tf_cuda_paths. "
            "By hand, install that version and add its lib64 to LD_LIBRARY_PATH."
        ),
        source=ISSUES + "6900",
        example="ImportError: libcublas.so.9.0: cannot open shared object file: No such file or directory",
    ),
    Signature(
        name="cusolver-10",
        cause="cuda-runtime-missing",
        despite_noise=True,
        given=r"opened dynamic library lib(cudart|cublas)\.so\.11",
        patterns=(r"Could not load dynamic library .libcusolver\.so\.10.;",),
        wrong=(
            "TensorFlow skips the GPU: a wheel for CUDA 11.0, as PyPI's 2.4 is, wants libcusolver.so.10, and CUDA "
            "11.1 and later have libcusolver.so.11."
        ),
        remedy=(
            "Set tf_cuda to 11.0 and run `tffleet rollout`, or set tf_version to 2.5 or later. By hand, a link named "
            "libcusolver.so.10 to libcusolver.so.11 also serves."
        ),
        source=ISSUES + "49167",
        example=(
            "I dso_loader.cc:49] Successfully opened dynamic library libcudart.so.11.0\n"
            "W dso_loader.cc:60] Could not load dynamic library 'libcusolver.so.10'; dlerror: no such file"
        ),
    ),
    Signature(
        name="unloaded-library",
        cause="cuda-runtime-missing",
        rank=Rank.BROAD,
        despite_noise=True,
        unless=_NO_GPU,
        # Every host asks for libcudart and TensorRT at the import. These are asked for when a GPU has been found.
        patterns=(r"Could not (load dynamic|dlopen) library .lib(cudnn|cublas|cufft|curand|cusolver|cusparse)",),
        wrong="TensorFlow skips the GPU, because it cannot load the library that the line names, in just that version.",
        remedy=(
            "Run `tffleet rollout`, which supplies the libraries for tf_cuda. By hand, install that version and add "
            "its folder to LD_LIBRARY_PATH."
        ),
        source=ISSUES + "34287",
        example="W dso_loader.cc:64] Could not load dynamic library 'libcudnn.so.8'; dlerror: no such file",
    ),
    Signature(
        name="skipped-gpu",
        cause="cuda-runtime-missing",
        despite_noise=True,
        rank=Rank.BROAD,
        unless=_NO_GPU,
        patterns=(r"Cannot dlopen some GPU libraries",),
        wrong=(
            "TensorFlow sees a GPU and does not use it, because it cannot load a library of CUDA or cuDNN in the "
            "version that it was built for."
        ),
        remedy=(
            "Run `tffleet rollout`, which supplies the libraries for tf_cuda. By hand, install those versions and "
            "add their folders to LD_LIBRARY_PATH, from 2.16 also those of pip's nvidia packages. "
            "TF_CPP_MAX_VLOG_LEVEL=3 names the library."
        ),
        source=ISSUES + "66987",
        example="W gpu_device.cc:1598] Cannot dlopen some GPU libraries.",
    ),
    Signature(
        name="no-kernels",
        cause="unsupported-compute-capability",
        despite_noise=True,
        patterns=(
            r"'cuModuleLoad\w*\(.*' failed with 'CUDA_ERROR_(INVALID_PTX|NO_BINARY_FOR_GPU|UNSUPPORTED_PTX_VERSION)",
        ),
        wrong="The wheel has no kernels for this GPU's compute capability, and the driver cannot compile its PTX.",
        remedy=(
            "Build for that capability: unset tf_wheel and tf_cuda_capabilities. 12.0 (Blackwell, RTX 50) needs "
            "tf_cuda 12.8 or later."
        ),
        source=ISSUES + "99592",
        example=(
            "W tf_gpu_runtime_wrappers.cc:40] 'cuModuleLoadData(&module, data)' failed with 'CUDA_ERROR_INVALID_PTX'"
        ),
    ),
    Signature(
        name="jit-warning",
        cause="unsupported-compute-capability",
        rank=Rank.SUMMARY,
        explains=("unknown",),
        patterns=(r"not built with CUDA kernel binaries compatible with compute capability",),
        wrong="The wheel has no kernels for this GPU's compute capability, and compiling its PTX did not work.",
        remedy=(
            "Build for that capability: unset tf_wheel and tf_cuda_capabilities. 12.0 (Blackwell, RTX 50) needs "
            "tf_cuda 12.8 or later."
        ),
        source=ISSUES + "112272",
        example=(
            "W gpu_device.cc:2431] TensorFlow was not built with CUDA kernel binaries compatible with compute "
            "capability 12.0.\n"
            "InternalError: 'cuLaunchKernel(function)' failed with 'CUDA_ERROR_INVALID_HANDLE'"
        ),
    ),
    Signature(
        name="wrong-kernels",
        cause="unsupported-compute-capability",
        patterns=(
            r"no kernel image is available for execution",
            r"device kernel image is invalid",
            r"rror.*CUDA_ERROR_(NO_BINARY_FOR_GPU|INVALID_PTX)",
            r"(rror|Internal|INTERNAL|Status).*invalid device function",
        ),
        wrong="The wheel has no kernels for this GPU's compute capability.",
        remedy=(
            "Build for that capability: unset tf_wheel and tf_cuda_capabilities, with a tf_cuda that knows the GPU "
            "(11.1 for RTX 30, 11.8 for RTX 40, 12.8 for RTX 50)."
        ),
        source=ISSUES + "41990",
        example=(
            "InternalError: CUDA runtime implicit initialization on GPU:0 failed. Status: device kernel image is "
            "invalid"
        ),
    ),
    Signature(
        name="ignored-gpu",
        cause="unsupported-compute-capability",
        rank=Rank.BROAD,
        despite_noise=True,
        patterns=(r"Ignoring visible gpu device .* with Cuda compute capability",),
        wrong="TensorFlow ignores this GPU, which is older than any that the wheel was built for.",
        remedy="Unset tf_wheel, and add the GPU's capability to tf_cuda_capabilities.",
        source="https://www.tensorflow.org/install/pip",
        example="I gpu_device.cc:1717] Ignoring visible gpu device (device: 0) with Cuda compute capability 3.0.",
    ),
    Signature(
        name="cublas-run",
        cause="unsupported-compute-capability",
        patterns=(
            r"failed to run cuBLAS routine.*CUBLAS_STATUS_(EXECUTION_FAILED|NOT_SUPPORTED|ARCH_MISMATCH)",
            r"CUDNN_STATUS_(ARCH_MISMATCH|EXECUTION_FAILED)",
        ),
        wrong=(
            "This CUDA or cuDNN mostly does not support the GPU: RTX 20 needs CUDA 10, RTX 30 needs 11, and cuDNN "
            "9.11 dropped GPUs before Turing."
        ),
        remedy=(
            "Set tf_cuda and tf_cudnn to versions for this GPU, and tf_version to a release that builds with them "
            "(2.4 for CUDA 11)."
        ),
        source=ISSUES + "44832",
        example="E cuda_blas.cc:652] failed to run cuBLAS routine cublasSgemm_v2: CUBLAS_STATUS_EXECUTION_FAILED",
    ),
    Signature(
        name="autotuner",
        cause="cuda-runtime-missing",
        patterns=(r"Autotuner could not find any supported configs",),
        wrong="This cuDNN has no kernel for a convolution as XLA asks for it: 2.21 fails so with cuDNN 9.5.",
        remedy="Set tf_cudnn to a later version; 9.24 is known to work.",
        source=GITHUB + "aws/deep-learning-containers/pull/6417",
        example="NotFoundError: Autotuner could not find any supported configs for HLO:",
    ),
    Signature(
        name="launch-failed",
        cause="cuda-runtime-missing",
        rank=Rank.BROAD,
        patterns=(
            r"(: [EF] \S+|^[EF][0 ]|Error).*CUDA_ERROR_(LAUNCH_FAILED|ILLEGAL_ADDRESS|ILLEGAL_INSTRUCTION"
            r"|MISALIGNED_ADDRESS)",
        ),
        wrong=(
            "A kernel crashed on the GPU. Where the model runs elsewhere, the driver or cuDNN is at fault, or the card."
        ),
        remedy=(
            "Upgrade the driver, and set tf_cuda and tf_cudnn to the release's tested versions. `dmesg` shows a "
            "failing card as an Xid."
        ),
        source=ISSUES + "41169",
        example="E cuda_event.cc:29] failed to query event: CUDA_ERROR_LAUNCH_FAILED: unspecified launch failure",
    ),
    Signature(
        name="session",
        cause="cuda-runtime-missing",
        rank=Rank.HINT,
        patterns=(r"InternalError: Failed to create session",),
        wrong="TensorFlow could not start on the GPU: its memory is taken, or the driver is too old for this CUDA.",
        remedy=(
            "End other users of the GPU, or choose a free one with CUDA_VISIBLE_DEVICES, and set "
            "TF_FORCE_GPU_ALLOW_GROWTH=true. If it stays, upgrade the driver or lower tf_cuda."
        ),
        source=ISSUES + "14433",
        example="tensorflow.python.framework.errors_impl.InternalError: Failed to create session.",
    ),
    Signature(
        name="gpu-handle",
        cause="cuda-runtime-missing",
        rank=Rank.BROAD,
        patterns=(
            r"ould not create cudnn handle",
            r"failed to create cublas handle",
            r"Error.*(DNN library (is not found|initial)|Blas \w+ launch failed|Failed to get convolution algorithm)",
            r"(Internal|Unknown|INTERNAL|UNKNOWN): +(Blas \w+ launch failed|Failed to get convolution algorithm)",
            r"(Error|Not found|NOT_FOUND).*No algorithm (without scratch )?worked",
            r"Error.*(Fail to find the dnn implementation|Attempting to perform BLAS operation|cuDNN launch failure"
            r"|Failed to create cuFFT)",
            r"(UNIMPLEMENTED|FAILED_PRECONDITION): +DNN library",
            r"^DNN library (is not found|initialization failed)",
            r"(cusolverDnCreate|Failed to create cuSolverDN instance)",
        ),
        wrong=(
            "cuDNN or cuBLAS could not start. Mostly TensorFlow or another process has taken all the GPU's memory; "
            "otherwise the library does not fit this CUDA, driver or GPU."
        ),
        remedy=(
            "Set TF_FORCE_GPU_ALLOW_GROWTH=true, and end other users of the GPU. If it stays, set tf_cuda and "
            "tf_cudnn to the release's tested versions, and take other copies off LD_LIBRARY_PATH. An RTX 30 or "
            "later needs CUDA 11, and so tf_version 2.4 or later."
        ),
        source=ISSUES + "24496",
        example="E cuda_dnn.cc:329] Could not create cudnn handle: CUDNN_STATUS_INTERNAL_ERROR",
    ),
    Signature(
        name="gpu-busy",
        cause="cuda-runtime-missing",
        patterns=(
            r"CUDA-capable device\S* \S+ busy or unavailable",
            r"failed call to cuDevicePrimaryCtxRetain: CUDA_ERROR_(INVALID_DEVICE|DEVICE_UNAVAILABLE)",
        ),
        wrong="Another process holds the GPU, which is in exclusive mode. No tf_ setting mends that.",
        remedy="End that process, choose a free GPU with CUDA_VISIBLE_DEVICES, or share it: `nvidia-smi -c DEFAULT`.",
        source=GITHUB + "stardist/stardist/issues/102",
        example=(
            "InternalError: CUDA runtime implicit initialization on GPU:0 failed. Status: all CUDA-capable devices "
            "are busy or unavailable"
        ),
    ),
    Signature(
        name="nccl-run",
        cause="host-restriction",
        patterns=(r"NCCL: unhandled system error",),
        wrong="NCCL lacks shared or locked memory, as in a container or a batch job. No tf_ setting mends that.",
        remedy=(
            "Start the container with --shm-size=1g --ulimit memlock=-1, or raise `ulimit -l`. NCCL_DEBUG=WARN "
            "names the call that failed."
        ),
        source=ISSUES + "44637",
        example="InternalError: NCCL: unhandled system error. Set NCCL_DEBUG=WARN for detail.",
    ),
    Signature(
        name="no-gpu-device",
        cause="cuda-runtime-missing",
        rank=Rank.HINT,
        patterns=(
            r"(Error|OP_REQUIRES).*(Cannot assign a device for operation.*GPU"
            r"|No OpKernel was registered to support Op .Cudnn)",
        ),
        wrong="The code asks for a GPU, and TensorFlow has none, or no kernel for that operation on one.",
        remedy=(
            "Set tf_cuda, and run `tffleet rollout`, whose verification says why a GPU is not used. Check "
            "CUDA_VISIBLE_DEVICES. If the GPU is listed, turn on soft device placement."
        ),
        source="https://www.tensorflow.org/guide/gpu",
        example=(
            "InvalidArgumentError: Cannot assign a device for operation MatMul: it was explicitly assigned to "
            "/device:GPU:0"
        ),
    ),
    Signature(
        name="gpu-memory",
        cause="out-of-memory",
        rank=Rank.STARVED,
        patterns=(
            r"Error.*(OOM when allocating tensor|CUDA_ERROR_OUT_OF_MEMORY|Dst tensor is not initialized)",
            r"(Status: out of memory|cuDevicePrimaryCtxRetain: CUDA_ERROR_OUT_OF_MEMORY)",
            r"^(OOM when allocating tensor|Out of memory while trying to allocate)",
        ),
        wrong="The GPU's memory is used up. No tf_ setting mends that.",
        remedy=(
            "End other users of the GPU (nvidia-smi lists them), set TF_FORCE_GPU_ALLOW_GROWTH=true, or use smaller "
            "batches."
        ),
        source="https://www.tensorflow.org/guide/gpu",
        example="ResourceExhaustedError: OOM when allocating tensor with shape[64,512,512,64]",
    ),
)
