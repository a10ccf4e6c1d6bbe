"""Lists the known failures in importing TensorFlow."""

from ..rows import GITHUB, IN_A_PACKAGE, IN_TENSORFLOW, ISSUES, NOT_IN_A_PACKAGE, SPACK, Rank, Signature

_WHATS_NEW = "https://docs.python.org/3/whatsnew/3.12.html"
_REMOVED_FROM_PYTHON = (
    r"Error: No module named .(imp|imghdr|cgi|pipes)'",
    r"Error: module .(collections|inspect|pkgutil). has no attribute",
    r"Error: cannot import name .\w+. from .(collections|inspect).",
)

SIGNATURES = (
    Signature(
        name="sigill",
        cause="illegal-instruction",
        patterns=(
            r"(^|[0-9:] +|\()Illegal instruction",
            r"(signal |Signals\.|died with |by )SIGILL",
            r"illegal hardware instruction",
            r"trap invalid opcode",
            r"was compiled to use \S+ instructions, but these aren.t available",
            r"failed:? \(Exit 132\)",
        ),
        wrong="The code uses an instruction that this CPU lacks. PyPI's wheels need AVX.",
        remedy=(
            "Build for this host: unset tf_wheel, set tf_cpu to auto, and take -m flags out of tf_copts. On Arm, "
            "NumPy 1.19.5 does this too: exclude it in tf_constraints, or set OPENBLAS_CORETYPE=ARMV8."
        ),
        source=ISSUES + "19766",
        example="Illegal instruction (core dumped)",
    ),
    Signature(
        name="status-132",
        cause="illegal-instruction",
        rank=Rank.HINT,
        patterns=(r"exit (code|status):? 132",),
        wrong="Status 132 means an instruction that this CPU lacks.",
        remedy="Unset tf_wheel, set tf_cpu to auto, and take -m flags out of tf_copts.",
        source=ISSUES + "19766",
        example="The command ended with exit status 132",
    ),
    Signature(
        name="old-libstdcxx",
        cause="libc-too-old",
        patterns=(r"version .?(GLIBCXX|CXXABI|GCC|GOMP)_[0-9A-Z_.]+.? not (found|defined)",),
        wrong=(
            "The libstdc++ that was loaded is older than the one that the code was built with. A conda environment "
            "brings its own."
        ),
        remedy=(
            "Update the library at the path that the line names (in conda, libstdcxx-ng), or set tf_builder to self "
            "and unset tf_compiler."
        ),
        source=ISSUES + "11805",
        example=(
            "ImportError: /opt/conda/lib/libstdc++.so.6: version `GLIBCXX_3.4.29' not found (required by "
            "/env/lib/libtensorflow_framework.so.2)"
        ),
    ),
    Signature(
        name="old-glibc",
        cause="libc-too-old",
        patterns=(r"version .?GLIBC_[0-9A-Z_.]+.? not (found|defined)",),
        wrong="The code was built on a system with a newer glibc than this one's. Do not replace the host's glibc.",
        remedy="Unset tf_wheel, and set tf_builder to self or to a host with a glibc that is no newer.",
        source=GITHUB + "mind/wheels/issues/45",
        example=(
            "ImportError: /lib64/libm.so.6: version `GLIBC_2.23' not found (required by "
            "/env/lib/_pywrap_tensorflow_internal.so)"
        ),
    ),
    Signature(
        name="executable-stack",
        cause="abi-mismatch",
        patterns=(r"cannot enable executable stack as shared object requires",),
        wrong="A library asks for an executable stack, which glibc 2.41 and later refuse to one that is loaded late.",
        remedy=(
            "Add --linkopt=-Wl,-z,noexecstack to tf_bazel_flags, or run `patchelf --clear-execstack` on the library."
        ),
        source=GITHUB + "conda-forge/tensorflow-feedstock/issues/455",
        example=(
            "ImportError: libtensorflow_cc.so.2: cannot enable executable stack as shared object requires: Invalid "
            "argument"
        ),
    ),
    Signature(
        name="static-tls",
        cause="abi-mismatch",
        patterns=(
            r"cannot allocate memory in static TLS block",
            r"cannot load any more object with static TLS",
        ),
        wrong=(
            "Libraries that were loaded earlier used up glibc's room for thread-local data. No memory is lacking, and "
            "no tf_ setting is wrong."
        ),
        remedy=(
            "Start Python with LD_PRELOAD set to the very library that the line names, or import its package before "
            "TensorFlow."
        ),
        source=GITHUB + "keras-team/keras-tuner/issues/317",
        example="ImportError: /usr/lib/aarch64-linux-gnu/libgomp.so.1: cannot allocate memory in static TLS block",
    ),
    Signature(
        name="source-tree",
        cause="import-from-source-tree",
        raised_in=NOT_IN_A_PACKAGE,
        patterns=(
            r"Error: cannot import name .?(build_info|_?pywrap_)",
            r"Error: cannot import name .\w+_pb2. from .tensorflow\.",
            r"Error: No module named .?(tensorflow\.python\.)?(platform\.)?(build_info|_?pywrap_tensorflow)",
            r"Error: Could not import tensorflow\. Do not import tensorflow from its source directory",
        ),
        wrong="Python imported the folder tensorflow of the source tree, which lacks the compiled parts.",
        remedy="Start the Python in tf_install_path from a folder outside TensorFlow's source.",
        source=ISSUES + "13526",
        example="ImportError: cannot import name 'build_info'",
    ),
    Signature(
        name="no-compiled-parts",
        cause="python-dependency",
        rank=Rank.BROAD,
        raised_in=r"-packages/",
        patterns=(
            r"Error: cannot import name .?(build_info|_?pywrap_)",
            r"Error: No module named .?(tensorflow\.python\.)?(platform\.)?(build_info|_?pywrap_tensorflow)",
        ),
        wrong="The installed TensorFlow lacks its compiled parts, or they are for another Python or platform.",
        remedy=(
            "Run `tffleet rollout -e tf_reinstall=true`. If tf_wheel is set, name a wheel for this Python. If the "
            "traceback ends in another package, set tf_version to the release that it is made for."
        ),
        source="https://www.tensorflow.org/install/errors",
        example=(
            '  File "/env/site-packages/tensorflow/python/pywrap_tensorflow.py", line 58, in <module>\n'
            "ImportError: No module named '_pywrap_tensorflow_internal'"
        ),
    ),
    Signature(
        name="source-tree-hint",
        cause="import-from-source-tree",
        rank=Rank.TOOL,
        patterns=(r"import tensorflow from its source directory",),
        wrong="Python may have imported the source tree. Old releases add this hint to any import error.",
        remedy="Start the Python in tf_install_path from a folder outside TensorFlow's source.",
        source=ISSUES + "13526",
        example="you should not try to import tensorflow from its source directory;",
    ),
    Signature(
        name="numpy-too-old",
        cause="abi-mismatch",
        patterns=(
            r"module (was )?compiled against (NumPy C-)?API version",
            r"numpy\.ndarray size changed",
            r"module .numpy. has no attribute .(dtypes|exceptions).",
            r"Error: No module named .numpy\.(_core|core\._multiarray_umath|typing)",
            r"Check failed: PyBfloat16_Type\.tp_base",
        ),
        wrong="The installed NumPy is older than the one that the module was compiled against.",
        remedy=(
            "Upgrade NumPy within the range that the wheel requires: remove its upper bound from tf_constraints, or "
            "add a lower one. A downgrade does not help."
        ),
        source=GITHUB + "CorentinJ/Real-Time-Voice-Cloning/issues/1183",
        example="RuntimeError: module compiled against API version 0xf but this version of numpy is 0xe",
    ),
    Signature(
        name="numpy-2",
        cause="abi-mismatch",
        patterns=(
            r"compiled using NumPy 1\.x cannot be run",
            r"Error: (_ARRAY_API not found|numpy\.dtype size changed)",
            r"Error: module compiled against ABI version",
            r"Error: .np\.\w+. was removed",
        ),
        wrong="NumPy 2 is installed, and this module was made for NumPy 1, as all releases before 2.18 are.",
        remedy="Add `numpy<2` to tf_constraints, or upgrade the package that the traceback ends in.",
        source=ISSUES + "102743",
        example="A module that was compiled using NumPy 1.x cannot be run in",
    ),
    Signature(
        name="numpy-aliases",
        cause="abi-mismatch",
        raised_in=IN_A_PACKAGE,
        patterns=(r"Error: module .numpy. has no attribute",),
        wrong="NumPy 1.24 and 2 removed names, such as np.object, that older releases use.",
        remedy=(
            "Add `numpy<1.24` to tf_constraints, or take a later version of the package that uses the name: for "
            "TensorFlow itself, with tf_version."
        ),
        source=SPACK,
        example="AttributeError: module 'numpy' has no attribute 'object'.",
    ),
    Signature(
        name="numpy-120",
        cause="abi-mismatch",
        raised_in=IN_TENSORFLOW,
        patterns=(r"Error: Cannot convert a symbolic Tensor .* to a numpy array",),
        wrong="Releases up to 2.6 do not work with NumPy 1.20 and later.",
        remedy="Add `numpy<1.20` to tf_constraints, or set tf_version to 2.7 or later.",
        source=ISSUES + "47263",
        example="NotImplementedError: Cannot convert a symbolic Tensor (lstm/strided_slice:0) to a numpy array.",
    ),
    Signature(
        name="ml-dtypes",
        cause="abi-mismatch",
        patterns=(r"Error: .*(module .ml_dtypes. has no attribute|requires ml_dtypes version)",),
        wrong="The installed ml_dtypes is not the version that this package was made for.",
        remedy=(
            "Bound ml_dtypes in tf_constraints to what the release's setup.py names, such as `ml_dtypes==0.2.0` for "
            "2.14, and keep JAX to the same."
        ),
        source=GITHUB + "jax-ml/ml_dtypes/issues/101",
        example="AttributeError: module 'ml_dtypes' has no attribute 'float8_e4m3b11'",
    ),
    Signature(
        name="numpy-broken",
        cause="abi-mismatch",
        rank=Rank.BROAD,
        patterns=(
            r"Error: numpy\.(_?core\.\w+ failed to import|\w+ size changed)",
            r"Error: Unable to convert function return value to a Python type",
        ),
        wrong="The installed NumPy is not one that the wheel was compiled for.",
        remedy=(
            "Bound NumPy in tf_constraints to the range in the release's setup.py: below 2 before 2.18, and no older "
            "than at the build."
        ),
        source=GITHUB + "CorentinJ/Real-Time-Voice-Cloning/issues/1183",
        example="ImportError: numpy.core.multiarray failed to import",
    ),
    Signature(
        name="protobuf-too-new",
        cause="abi-mismatch",
        patterns=(
            r"Error: Descriptors cannot (not )?be created directly",
            r"Error: .(MessageFactory|SymbolDatabase). object has no attribute .GetPrototype",
        ),
        wrong="The installed protobuf is newer than the release's generated code allows.",
        remedy="Bound it in tf_constraints: `protobuf<3.21` up to 2.11, and `protobuf<6` for GetPrototype.",
        source=ISSUES + "56266",
        example="TypeError: Descriptors cannot not be created directly.",
    ),
    Signature(
        name="protobuf-too-old",
        cause="abi-mismatch",
        raised_in=r"^$|_pb2\w*\.py|-packages/",
        patterns=(
            r"Error: Detected (mismatched|incompatible) Protobuf",
            r"Error: cannot import name .(builder|runtime_version). from .google\.protobuf",
            r"Error: .*unexpected keyword argument .(serialized_options|syntax).",
            r"has no attribute ._internal_create_key",
            r"version \S+ of the Protocol Buffer runtime library",
        ),
        wrong="The installed protobuf is older than the one that generated this code.",
        remedy=(
            "Upgrade protobuf: remove its upper bound from tf_constraints, or ask for the version that the line or "
            "setup.py names."
        ),
        source=ISSUES + "2924",
        example="ImportError: cannot import name 'builder' from 'google.protobuf.internal'",
    ),
    Signature(
        name="stale-files",
        cause="python-dependency",
        patterns=(
            r"Error: No module named .?(tensorflow(_core)?\.(core|tools|python\.(tools|saved_model|platform|framework"
            r"|util|eager))|model_utils)",
            r"Error: module .tensorflow\.python\.(pywrap_\w+|training\.checkpointable). has no attribute",
            r"Error: module .tensorflow. has no attribute .(constant|Variable|__version__|config|Tensor|float32"
            r"|random)'",
            r"Error: cannot import name .(abs|cloud)'?( |$)",
            r"Error: \S*/tensorflow/core/kernels/libtfkernel\S*: undefined symbol",
        ),
        wrong=(
            "Files of two TensorFlows are mixed, or some are gone: tensorflow, tensorflow-gpu, -cpu and tf-nightly "
            "share one folder, and pip removes another's files with its own."
        ),
        remedy=(
            "Run `tffleet rollout -e tf_reinstall=true`. By hand, uninstall them all, delete the folder tensorflow "
            "from site-packages, and install one. A file or folder of yours that is named tensorflow does the same."
        ),
        source=ISSUES + "19883",
        example="ModuleNotFoundError: No module named 'tensorflow.python.tools'",
    ),
    Signature(
        name="keras-version",
        cause="abi-mismatch",
        raised_in=IN_A_PACKAGE,
        patterns=(
            r"Another metric with the same name already exists",
            r"Cannot register 2 metrics with the same name",
            r"Error: cannot import name .\w+. from .(tensorflow\.(compat|python)|keras\.)",
            r"Error: module .(tensorflow\.(_api\.v2\.)?(compat\.v2|python)|tensorflow_estimator"
            r"|keras\.)\S* has no attribute",
            r"Error: No module named .(keras|tensorflow\.(python|compat))\.",
            r"Error: module .tensorflow. has no attribute .compat.",
            r"Error: No module named .tensorflow(_core\.estimator|_estimator)",
            r"Error: cannot import name .tf2.",
        ),
        wrong="Keras, tensorflow-estimator or another add-on is of another release than TensorFlow.",
        remedy=(
            "Give it TensorFlow's minor version in tf_constraints, as `keras==2.6.*` and "
            "`tensorflow-estimator==2.6.*` for 2.6, or set tf_version to the release that it is made for. Remove "
            "keras-nightly and its kin."
        ),
        source=ISSUES + "52937",
        example="ImportError: cannot import name 'dtensor' from 'tensorflow.compat.v2.experimental'",
    ),
    Signature(
        name="interface-of-1",
        cause="python-dependency",
        patterns=(
            r"Error: (module .tensorflow.|.module. object) has no attribute .(Session|InteractiveSession|placeholder"
            r"|ConfigProto|GPUOptions|contrib|app|flags|gfile|logging|log|GraphDef|global_variables\w*|(get"
            r"|reset)_default_graph|set_random_seed|random_\w+|truncated_normal|variable_scope|get_variable|layers)'",
            r"Error: No module named .tensorflow\.(contrib|examples)",
        ),
        wrong="The code, or the Keras that it uses, is written for TensorFlow 1, and this is 2.",
        remedy=(
            "Set tf_version to 1.15, with tf_python 3.7 or older. Or port it: tf.compat.v1 has all but contrib, and "
            "Keras needs 2.3 or later."
        ),
        source=GITHUB + "apache/madlib/pull/446",
        example="AttributeError: module 'tensorflow' has no attribute 'placeholder'",
    ),
    Signature(
        name="keras-3",
        cause="python-dependency",
        patterns=(
            r"Error: No module named .tf_keras",
            r"Error: .*(Keras 3, but this is not yet supported|not supported (in|with) Keras 3"
            r"|Keras cannot be imported)",
        ),
        wrong="From 2.16 TensorFlow comes with Keras 3, and this code needs Keras 2.",
        remedy=(
            "Add tf_keras of TensorFlow's minor version to tf_extra_packages, and set TF_USE_LEGACY_KERAS=1. Or set "
            "tf_version to 2.15."
        ),
        source="https://keras.io/getting_started/",
        example="ModuleNotFoundError: No module named 'tf_keras'",
    ),
    Signature(
        name="openssl",
        cause="python-dependency",
        patterns=(r"Error: urllib3 v2\S* only supports OpenSSL",),
        wrong=(
            "urllib3 2, which TensorFlow imports through requests, refuses the OpenSSL of an old system such as "
            "CentOS 7."
        ),
        remedy="Add `urllib3<2` to tf_constraints.",
        source=GITHUB + "ML-GSAI/EGSDE/issues/12",
        example=(
            "ImportError: urllib3 v2.0 only supports OpenSSL 1.1.1+, currently the 'ssl' module is compiled with "
            "'OpenSSL 1.0.2k'"
        ),
    ),
    Signature(
        name="add-on",
        cause="python-dependency",
        patterns=(
            r"Error: .*[Tt]his version of .* requires TensorFlow",
            r"Error: .*requires TensorFlow (version )?[0-9>]",
        ),
        wrong="An add-on, such as TensorFlow Probability, is made for a later release.",
        remedy=(
            "Bound the add-on in tf_constraints to the version that came out with this release, or raise tf_version."
        ),
        source=GITHUB + "Kaggle/docker-python/pull/1057",
        example=(
            "ImportError: This version of TensorFlow Probability requires TensorFlow version >= 2.5; Detected an "
            "installation of version 2.4.1."
        ),
    ),
    Signature(
        name="wrapt",
        cause="abi-mismatch",
        patterns=(r"this __dict__ descriptor does not support .(_Dict|_Tuple)Wrapper",),
        wrong="wrapt 1.15 and later, and Python 3.12, raise an error that TensorFlow's wrappers do not expect.",
        remedy="Add `wrapt<1.15` to tf_constraints. On Python 3.12, set WRAPT_DISABLE_EXTENSIONS=true.",
        source=ISSUES + "59869",
        example="TypeError: this __dict__ descriptor does not support '_DictWrapper' objects",
    ),
    Signature(
        name="h5py-3",
        cause="abi-mismatch",
        raised_in=r"^$|hdf5_format|keras/\S*saving",
        patterns=(r"AttributeError: 'str' object has no attribute 'decode'",),
        wrong="h5py 3 returns text where the Keras of releases up to 2.4 expects bytes.",
        remedy="Add `h5py<3` to tf_constraints.",
        source=ISSUES + "44467",
        example="AttributeError: 'str' object has no attribute 'decode'",
    ),
    Signature(
        name="gast",
        cause="abi-mismatch",
        patterns=(r"Error: module .gast. has no attribute",),
        wrong="The installed gast is newer than the release's AutoGraph.",
        remedy="Pin it in tf_constraints: `gast==0.2.2` up to 2.1, and `gast==0.3.3` up to 2.4.",
        source=ISSUES + "32319",
        example="AttributeError: module 'gast' has no attribute 'Num'",
    ),
    Signature(
        name="no-setuptools",
        cause="python-dependency",
        patterns=(r"Error: No module named .(distutils|pkg_resources|setuptools)",),
        wrong="The code uses distutils or pkg_resources, which this Python or setuptools has dropped.",
        remedy="Add `setuptools<81` to tf_extra_packages.",
        source=GITHUB + "tensorflow/tensorboard/issues/7107",
        example="ModuleNotFoundError: No module named 'distutils'",
    ),
    Signature(
        name="removed-from-python",
        cause="python-dependency",
        raised_in=IN_TENSORFLOW,
        patterns=_REMOVED_FROM_PYTHON,
        wrong="The code uses something that this Python has dropped.",
        remedy="Set tf_python to a version that the release was tested with.",
        source=_WHATS_NEW,
        example="ModuleNotFoundError: No module named 'imghdr'",
    ),
    Signature(
        name="flatbuffers-of-2018",
        cause="python-dependency",
        raised_in=r"/flatbuffers/",
        patterns=(r"Error: No module named .imp'",),
        wrong=(
            "This flatbuffers is too old for the Python. piwheels offers one of 2018 as version 20181003210633, "
            "which pip takes for the newest."
        ),
        remedy="Add `flatbuffers>=23.5.26,<2018` to tf_constraints, or take flatbuffers from PyPI alone.",
        source=GITHUB + "piwheels/packages/issues/639",
        example=(
            '  File "/env/site-packages/flatbuffers/compat.py", line 19, in <module>\n'
            "ModuleNotFoundError: No module named 'imp'"
        ),
    ),
    Signature(
        name="old-dependency",
        cause="python-dependency",
        raised_in=r"-packages/",
        patterns=_REMOVED_FROM_PYTHON,
        wrong="The package that the traceback ends in, not TensorFlow, uses something that this Python has dropped.",
        remedy=(
            "Ask for a later version of that package in tf_constraints, and check that no other index offers an old "
            "one. If it has none, set tf_python to an older Python."
        ),
        source=_WHATS_NEW,
        example=(
            '  File "/env/site-packages/wrapt/decorators.py", line 34, in <module>\n'
            "ImportError: cannot import name 'formatargspec' from 'inspect'"
        ),
    ),
    Signature(
        name="own-program",
        cause="python-dependency",
        rank=Rank.BROAD,
        raised_in=r"^(?!.*-packages/).",
        patterns=(
            *_REMOVED_FROM_PYTHON,
            r"Error: module .(numpy|keras|tensorflow)\S*. has no attribute",
            r"Error: No module named .(keras|tensorflow)\.",
            r"Error: cannot import name .\w+. from .(keras|tensorflow)",
        ),
        wrong="The program that the traceback ends in uses a name that this version of the module does not have.",
        remedy=(
            "Change the program, or give it the version that it was written for: TensorFlow's and Keras's with "
            "tf_version, Python's with tf_python, and NumPy's with tf_constraints."
        ),
        source="https://www.tensorflow.org/guide/versions",
        example="  File \"/home/u/train.py\", line 3, in <module>\nModuleNotFoundError: No module named 'keras.engine'",
    ),
    Signature(
        name="python-too-old",
        cause="python-dependency",
        patterns=(
            r"Error: cannot import name .\w+. from .typing(_extensions)?.",
            r"SyntaxError: future feature annotations is not defined",
            r"TypeError: ('type' object is not subscriptable|unsupported operand type\(s\) for \|: 'type')",
        ),
        wrong="This Python, or its typing_extensions, is too old for a package that was installed.",
        remedy=(
            "Set tf_python to a newer one, at its latest patch release, or bound the package that the traceback ends "
            "in with tf_constraints. 2.13 holds typing_extensions below 4.6."
        ),
        source=ISSUES + "74701",
        example="ImportError: cannot import name 'OrderedDict' from 'typing'",
    ),
    Signature(
        name="two-runtimes",
        cause="abi-mismatch",
        patterns=(
            r"SystemError: .*google/protobuf/pyext",
            r"File already exists in database",
            r"CommandLine Error: Option .* registered more than once",
            r"mutex lock failed: Invalid argument",
            r"Error: .*generic_type: type .* is already registered",
        ),
        wrong=(
            "Another package, such as PyTorch, PyArrow or JAX, has loaded its own copy of protobuf, LLVM or another "
            "library that TensorFlow holds too."
        ),
        remedy=(
            "Import tensorflow first, or give that package an environment of its own. Otherwise try its earlier "
            "version in tf_constraints, and remove a second TensorFlow."
        ),
        source=ISSUES + "48797",
        example="SystemError: google/protobuf/pyext/descriptor.cc:354: bad argument to internal function",
    ),
    Signature(
        name="other-python",
        cause="abi-mismatch",
        patterns=(
            r"Error: .*undefined symbol: _?Py",
            r"Error: (Python version mismatch|dynamic module does not define)",
        ),
        wrong="The wheel was compiled with the headers of another Python than the one that loads it.",
        remedy=(
            "Set tf_python to the interpreter that will run it, and take PYTHON_BIN_PATH out of tf_configure_env. By "
            "hand, configure again after `bazel clean`."
        ),
        source=ISSUES + "31088",
        example="ImportError: /env/lib/_pywrap_tensorflow_internal.so: undefined symbol: _Py_ZeroStruct",
    ),
    Signature(
        name="plug-in",
        cause="abi-mismatch",
        patterns=(
            r"NotFoundError: .*undefined symbol",
            r"Error: .*(tensorflow_(addons|text|io|decision_forests)|horovod).*undefined symbol",
            r"Check failed: .*RequiresRecordingAccessedTensors",
        ),
        wrong="A library of custom operations was built for another TensorFlow, or with another C++ ABI.",
        remedy=(
            "Install the add-on's version for this release, or compile it against this wheel with the flags of "
            "tf.sysconfig (for TensorFlow I/O, tf_companions). tf_monolithic must be false."
        ),
        source=GITHUB + "tensorflow/addons/issues/574",
        example=(
            "tensorflow.python.framework.errors_impl.NotFoundError: /env/lib/_ops.so: undefined symbol: "
            "_ZN10tensorflow12OpDefBuilder4AttrESs"
        ),
    ),
    Signature(
        name="lite-telemetry",
        cause="compile-error",
        patterns=(r"undefined (symbol: _ZN6tflite9telemetry|reference to .tflite::telemetry::)",),
        wrong="Lite's CMake build of about 2.12 leaves the telemetry sources out, so the library itself lacks them.",
        remedy=(
            "Build it again with Bazel: unset tf_wheel, and set tf_package to tflite_runtime. With CMake, take a later "
            "release or pull request 60015."
        ),
        source=ISSUES + "59707",
        example="ImportError: /env/_wrapper.so: undefined symbol: _ZN6tflite9telemetry20TelemetryReportEventE",
    ),
    Signature(
        name="lite-incomplete",
        cause="compile-error",
        rank=Rank.BROAD,
        patterns=(r"Error: \S*tflite_runtime/\S+: undefined symbol",),
        wrong=(
            "Lite's wheel holds all its own code, so its build left a source or a library out. A fresh environment "
            "changes nothing."
        ),
        remedy=(
            "Build it again: unset tf_wheel, set tf_package to tflite_runtime, and empty tf_bazel_flags and "
            "tf_system_libs. If it stays, set tf_version to a later release."
        ),
        source=ISSUES + "59707",
        example="ImportError: /env/tflite_runtime/_wrapper.so: undefined symbol: _ZN3ruy6Kernel3RunEv",
    ),
    Signature(
        name="mixed-libraries",
        cause="abi-mismatch",
        rank=Rank.BROAD,
        patterns=(r"(E|lookup e)rror: .*undefined symbol",),
        wrong=(
            "A library of another version was loaded in place of the one that this was linked with, as when two "
            "TensorFlows, or pip's and conda's packages, are mixed."
        ),
        remedy=(
            "Install into a fresh environment (tf_install: venv), and clear LD_LIBRARY_PATH and PYTHONPATH. Look for "
            "an old libtensorflow_framework in /usr/local/lib."
        ),
        source=ISSUES + "69974",
        example=(
            "ImportError: /env/lib/_pywrap_tensorflow_internal.so: undefined symbol: "
            "_ZNK10tensorflow8OpKernel11TraceStringEv"
        ),
    ),
    Signature(
        name="libpython",
        cause="python-dependency",
        patterns=(r"(Error|libraries): libpython\S+: cannot open shared object file",),
        wrong="The loader does not find the library of a Python outside the system's folders.",
        remedy=(
            "Add that Python's lib folder to /etc/ld.so.conf.d and run ldconfig, or set tf_python to one that runs "
            "without LD_LIBRARY_PATH."
        ),
        source="https://docs.python.org/3/using/configure.html",
        example=(
            "python3: error while loading shared libraries: libpython3.9.so.1.0: cannot open shared object file: No "
            "such file or directory"
        ),
    ),
    Signature(
        name="shared-library",
        cause="missing-tool",
        rank=Rank.HINT,
        patterns=(r"(ImportError|OSError|NotFoundError|libraries|error was): \S+: cannot open shared object file",),
        wrong="A library that the code was linked with is not on this host, or not where the loader looks.",
        remedy=(
            "Install the distribution's package with that file, or add its folder to /etc/ld.so.conf.d and run "
            "ldconfig. If it comes from tf_system_libs or tf_mkl, build without. If the file is there, it is for "
            "another architecture."
        ),
        source=GITHUB + "lhelontra/tensorflow-on-arm/issues/75",
        example="ImportError: libgomp.so.1: cannot open shared object file: No such file or directory",
    ),
    Signature(
        name="crash-in-python",
        cause="abi-mismatch",
        rank=Rank.HINT,
        patterns=(
            r"Fatal Python error: Segmentation fault",
            r"[Ss]egmentation fault .*python",
            r"python.*terminated by signal SIGSEGV",
        ),
        wrong=(
            "Python crashed in compiled code. At an import, that is mostly a clash with another package's C++ "
            "libraries."
        ),
        remedy=(
            "Import tensorflow before PyArrow, PyTorch and the like, or try it in a fresh environment (tf_install: "
            "venv). If it crashes alone, unset tf_wheel and build for this Python. `python -X faulthandler` shows "
            "where it crashes."
        ),
        source=GITHUB + "apache/arrow/issues/4472",
        example="[1]    2167 segmentation fault  python",
    ),
    Signature(
        name="other-version",
        cause="python-dependency",
        rank=Rank.HINT,
        patterns=(
            r"ImportError: cannot import name ",
            r"AttributeError: (partially initialized )?module '\S+' has no attribute",
        ),
        wrong="One package expects another at a different version: the name was added later, or has been removed.",
        remedy=(
            "Bound the package that the line names in tf_constraints, to a version from the time of the package "
            "that the traceback ends in. If it is tensorflow, set tf_version so. A fresh environment rules out "
            "leftovers."
        ),
        source=GITHUB + "OverLordGoldDragon/keras-adamw/issues/54",
        example="ImportError: cannot import name 'soft_unicode' from 'markupsafe'",
    ),
    Signature(
        name="module",
        cause="python-dependency",
        rank=Rank.HINT,
        patterns=(r"No module named ",),
        wrong="The Python that runs lacks this package, or is not the one that it was installed for.",
        remedy="Start the Python in tf_install_path, and add the package to tf_extra_packages.",
        source=ISSUES + "23200",
        example="ModuleNotFoundError: No module named 'astor'",
    ),
)
