"""Lists the known failures that come from what the machine lacks or forbids: disk, memory, programs and rights."""

from ..rows import BAZEL_ISSUES, GITHUB, ISSUES, Fix, Rank, Signature, When

SIGNATURES = (
    Signature(
        name="disk-full",
        cause="disk-full",
        rank=Rank.STARVED,
        patterns=(
            r"No space left on device",
            r"Disk quota exceeded",
            r"(not|n.t have) enough (free |disk )+space",
            r"rror.*(disk full|ENOSPC)",
        ),
        wrong="A disk or a quota is full.",
        remedy="Run `tffleet clean --older-than 0`, lower tf_cache_size, or set tf_home to a larger disk.",
        source=BAZEL_ISSUES + "1871",
        example="ERROR: I/O error while writing action log: No space left on device",
    ),
    Signature(
        name="disk-full-warning",
        cause="disk-full",
        rank=Rank.SUMMARY,
        explains=("unknown", "compile-error"),
        patterns=(r"No space left on device",),
        wrong="A disk filled up before this failure.",
        remedy="Run `tffleet clean --older-than 0`, lower tf_cache_size, or set tf_home to a larger disk.",
        source=BAZEL_ISSUES + "1871",
        example=(
            "WARNING: failed to write to the disk cache: No space left on device\n"
            "FAILED: Build did NOT complete successfully"
        ),
    ),
    Signature(
        name="thread-limit",
        cause="out-of-memory",
        rank=Rank.STARVED,
        patterns=(
            r"unable to create (new )?native thread",
            r"Cannot create (GC|worker GC) thread",
            r"(fork|pthread_create|posix_spawn|vfork)\S*( retry:| failed:?)? .?Resource temporarily unavailable",
        ),
        wrong="The user may start no more processes or threads. Java calls that a lack of memory.",
        remedy="Raise the limit (`ulimit -u`, systemd's TasksMax or a container's pids limit), or lower tf_max_jobs.",
        source=BAZEL_ISSUES + "2177",
        example="java.lang.OutOfMemoryError: unable to create new native thread",
    ),
    Signature(
        name="java-heap",
        cause="out-of-memory",
        rank=Rank.STARVED,
        patterns=(
            r"lang\.OutOfMemoryError(:|$)",
            r"(ran|Bazel is|blaze is) out of memory",
            r"insufficient memory for the Java Runtime",
            r"Native memory allocation .*failed",
            r"ould not reserve enough space for .*heap",
        ),
        wrong="Bazel's own Java heap ran out, or could not be reserved.",
        remedy=(
            "Give Bazel more: raise tf_max_memory or add swap, and lower tf_max_jobs. By hand, the startup option is "
            "--host_jvm_args=-Xmx4g. Or set tf_builder to a host with more memory."
        ),
        source=ISSUES + "46120",
        example="java.lang.OutOfMemoryError: Java heap space",
    ),
    Signature(
        name="python-memory",
        cause="out-of-memory",
        rank=Rank.STARVED,
        raised_in=r"^(?!.*\.runfiles/).",
        patterns=(r"(^ *|: |\._Array)MemoryError(:|$)",),
        wrong="A Python program ran out of memory, outside the build.",
        remedy=(
            "Free memory, add swap, or load less data at once. If the traceback is pip's, set PIP_NO_CACHE_DIR=1 in "
            "tf_network_env: its cache reads a whole wheel into memory."
        ),
        source="https://pip.pypa.io/en/stable/topics/caching/",
        example='  File "/env/site-packages/pip/_vendor/cachecontrol/serialize.py", line 72, in dumps\nMemoryError',
    ),
    Signature(
        name="killed",
        cause="out-of-memory",
        rank=Rank.STARVED,
        patterns=(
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
            r"(^ *|: )MemoryError(:|$)",
            r"(instance of '|what\(\): +)std::bad_alloc",
        ),
        wrong="The machine or its container ran out of memory, and a process was killed or refused more.",
        remedy="Lower tf_max_jobs, add swap, or set tf_builder to a host with more memory.",
        source=ISSUES + "40043",
        example="g++: fatal error: Killed signal terminated program cc1plus",
    ),
    Signature(
        name="server-vanished",
        cause="out-of-memory",
        rank=Rank.HINT,
        patterns=(
            r"Server terminated abruptly",
            r"exit (code|status):? 137",
        ),
        wrong="A process vanished, which nearly always means that the kernel killed it for lack of memory.",
        remedy="Lower tf_max_jobs, add swap, or set tf_builder to a host with more memory. `dmesg` shows the kill.",
        source=ISSUES + "41480",
        example="Server terminated abruptly (error code: 14, error message: 'Socket closed')",
    ),
    Signature(
        name="open-files",
        cause="host-restriction",
        patterns=(r"Too many open files",),
        wrong="Bazel or the linker may not open as many files as it needs.",
        remedy="Raise the builder's limit (`ulimit -n 65536`, or nofile in limits.conf), or lower tf_max_jobs.",
        source=ISSUES + "7416",
        example="ERROR: /w/BUILD:3:1: could not read /w/a.h (Too many open files)",
    ),
    Signature(
        name="nfs",
        cause="host-restriction",
        patterns=(
            r"\.nfs[0-9a-f]+.*Device or resource busy",
            r"ERROR.*/server \(Directory not empty\)",
            r"rror.*(Stale (NFS )?file handle|No locks available)",
        ),
        wrong="Bazel's files are on a network file system, where locks and deleting open files do not work.",
        remedy="Set tf_home to a folder on a local disk. By hand, that is Bazel's --output_user_root.",
        source=ISSUES + "4794",
        example="ERROR: /home/u/.cache/bazel/0a1b/server/.nfs00000000001a (Device or resource busy)",
    ),
    Signature(
        name="no-exec",
        cause="host-restriction",
        patterns=(
            r"rror.*failed to map segment from shared object",
            r"(execvp\(|Cannot run program |execv of ).*Permission denied",
        ),
        wrong="A program or library may not be run from where it lies, as on a file system that is mounted noexec.",
        remedy=(
            "Set tf_home and tf_install_path to folders without that restriction. For a library, also check `ulimit "
            "-v`."
        ),
        source="https://man7.org/linux/man-pages/man8/mount.8.html",
        example="ImportError: /tmp/env/lib/_pywrap_tensorflow_internal.so: failed to map segment from shared object",
    ),
    Signature(
        name="not-writable",
        cause="host-restriction",
        rank=Rank.HINT,
        patterns=(r"(Error|ERROR|FATAL|error).*(Permission denied|Read-only file system|Operation not permitted)",),
        wrong="This user may not write or read a path. Often an earlier run as root left files there.",
        remedy=(
            "Give the path back to this user (chown), or set tf_home or tf_install_path to a folder that the user "
            "owns. An install into the system's Python needs --become."
        ),
        source=ISSUES + "6094",
        example=(
            "ERROR: Could not install packages due to an OSError: [Errno 13] Permission denied: "
            "'/usr/lib/python3/six.py'"
        ),
    ),
    Signature(
        name="bazel-install",
        cause="host-restriction",
        patterns=(r"(FATAL|Error): corrupt installation",),
        wrong="Bazel's unpacked copy of itself was changed, as a cleaner of old files or a restored cache does.",
        remedy="Remove the folder that the line names, and run again. Keep such cleaners out of tf_home.",
        source=BAZEL_ISSUES + "13631",
        example="FATAL: corrupt installation: file '/c/install/f95c/A-server.jar' is missing or modified.",
    ),
    Signature(
        name="bazel-server",
        cause="host-restriction",
        patterns=(
            r"ouldn.t connect to server",
            r"erver crashed during startup",
        ),
        wrong="Bazel's client could not reach the server that it started, which it does over the loopback interface.",
        remedy=(
            "Let the builder's firewall pass 127.0.0.1 and ::1, keep localhost out of the proxy (no_proxy in "
            "tf_network_env), and set tf_home to a local disk. server/jvm.out in Bazel's output base has the server's "
            "own words."
        ),
        source=BAZEL_ISSUES + "1767",
        example="FATAL: couldn't connect to server (4242) after 120 seconds.",
    ),
    Signature(
        name="no-java",
        cause="missing-tool",
        patterns=(
            r"Could not find system javabase",
            r"ouldn.t find java at",
            r"(FATAL|ERROR).*(JAVA_HOME|JDK not found)",
            r"java\.lang\.(UnsupportedClassVersionError|reflect\.InaccessibleObjectException"
            r"|ExceptionInInitializerError)",
        ),
        wrong="This Bazel has no Java of its own, and finds none that it can run on.",
        remedy=(
            "Remove that Bazel from the builder's PATH, and tffleet supplies one that holds its Java. By hand, set "
            "JAVA_HOME to a JDK of that Bazel's time: 11 for Bazel 3 to 6."
        ),
        source=GITHUB + "rocm-arch/tensorflow-rocm/issues/22",
        example="FATAL: Could not find system javabase. Ensure JAVA_HOME is set, or javac is on your PATH.",
    ),
    Signature(
        name="old-git",
        cause="missing-tool",
        patterns=(r"^Unknown option: -C",),
        wrong="The builder's git is older than 1.8.5, as on CentOS 7, and Bazel's rules call `git -C`.",
        remedy="Install git 2 on the builder, or set tf_builder to a newer host.",
        source=ISSUES + "30111",
        example="error cloning io_bazel_rules_docker:\nUnknown option: -C",
    ),
    Signature(
        name="env-python3",
        cause="python-dependency",
        patterns=(r"env: \S*python3\S?: No such file",),
        wrong=(
            "An action that runs with no PATH looks for python3 in /bin and /usr/bin, whichever Python was configured."
        ),
        remedy=(
            "Install the distribution's python3 on the builder, or link /usr/bin/python3 to the Python of tf_python. "
            "Without root, use tf_patches to give that rule use_default_shell_env = True."
        ),
        source=ISSUES + "62497",
        example="/usr/bin/env: 'python3': No such file or directory",
    ),
    Signature(
        name="env-python",
        cause="python-dependency",
        patterns=(
            r"env: \S*python[0-9.]*\S*: No such file",
            r"python[0-9.]*: (command )?not found",
        ),
        wrong="The build's scripts call a plain `python`, and the builder has none by that name.",
        remedy="Install python-is-python3, or link /usr/bin/python to the Python of tf_python.",
        source=ISSUES + "24995",
        example="/usr/bin/env: 'python': No such file or directory",
    ),
    Signature(
        name="patchelf",
        cause="missing-tool",
        patterns=(
            r"No such file or directory: 'patchelf'",
            r"patchelf: (command )?not found",
        ),
        wrong="Packaging calls patchelf, and Bazel runs that step without the user's PATH.",
        remedy=(
            "Install the distribution's patchelf on the builder, so that it is in /usr/bin, or set tf_builder to a "
            "host with it."
        ),
        source=ISSUES + "68247",
        example="FileNotFoundError: [Errno 2] No such file or directory: 'patchelf'",
    ),
    Signature(
        name="no-cxx",
        cause="missing-tool",
        patterns=(
            r"error: cannot execute .(cc1plus|cc1)",
            r"rror trying to exec '(cc1plus|cc1)'",
            r"Cannot find gcc or CC",
            r"cc1plus: error: too many filenames given",
        ),
        wrong="The compiler, or its C++ part, is not installed for the GCC in use.",
        remedy="Install the g++ of the same version as that gcc, or set tf_compiler to a GCC that has one.",
        source=BAZEL_ISSUES + "649",
        example="gcc: error trying to exec 'cc1plus': execvp: No such file or directory",
    ),
    Signature(
        name="no-linker",
        cause="missing-tool",
        patterns=(
            r"error: (cannot find .ld|invalid linker name|cannot execute .(as|ld).)",
            r"rror trying to exec '(as|ld)'",
        ),
        wrong="The compiler does not find the assembler, or the linker that the options name, such as lld or gold.",
        remedy=(
            "Install it on the builder (binutils, or the lld of Clang's version), or choose one that is there with "
            "--linkopt=-fuse-ld=bfd and --host_linkopt=-fuse-ld=bfd in tf_bazel_flags."
        ),
        source=ISSUES + "39263",
        example="clang: error: invalid linker name in argument '-fuse-ld=lld'",
        fixes=(
            Fix(
                "Give Clang the linker lld, which the release's options name",
                When("2.18-", "clang -", cuda="-"),
                GITHUB + "tensorflow/tensorflow/blob/v2.18.0/.bazelrc",
                lld=True,
            ),
        ),
    ),
    Signature(
        name="no-program",
        cause="missing-tool",
        rank=Rank.BROAD,
        patterns=(
            r": command not found",
            r"(: (line )?[0-9]+|sh): \S+: not found",
            r"No such file or directory: '(git|swig|rsync|zip|unzip|patch|gcc|g\+\+|clang|ar|ld|perl|make|xxd|bazel)'",
            r"(env: |execvp\(|Cannot run program )[^ ]+.* No such file",
            r"rror trying to exec '",
            r"(error: command|unable to execute) '[^']+'( failed)?: No such file",
            r"Cannot find bazel\.( |$)",
        ),
        wrong="The program that the line names is not installed, or not on the PATH of Bazel's actions.",
        remedy=(
            "Install it on the builder in /usr/bin, or set tf_builder to a host that has it. `tffleet provision` adds "
            "Bazel, compilers, binutils, git, patch, zip, unzip, make and rsync."
        ),
        source=ISSUES + "60179",
        example="/bin/bash: line 1: xxd: command not found",
        fixes=(
            Fix(
                "Install xxd, which a rule of XLA calls",
                When("2.21-", full_only=True),
                GITHUB + "ROCm/rocm-jax/pull/324",
                programs=("xxd",),
            ),
        ),
    ),
    Signature(
        name="status-127",
        cause="missing-tool",
        rank=Rank.HINT,
        patterns=(r"failed:? \(Exit 127\)",),
        wrong="An action could not start a program or load its libraries.",
        remedy="Add --verbose_failures to tf_bazel_flags to see the command, and install what it calls on the builder.",
        source=ISSUES + "24995",
        example="ERROR: /w/BUILD:9:1: Executing genrule //:version failed (Exit 127)",
    ),
    Signature(
        name="ccache",
        cause="ccache",
        patterns=(r"ccache(/[^ /:]+)?: (error:|FATAL|[Ff]ailed to|invalid option|unrecognized option)",),
        wrong="The compiler is ccache's link, which cannot work under Bazel.",
        remedy="Set tf_compiler to the real compiler, such as /usr/bin/gcc. By hand, export CC or CCACHE_DISABLE=1.",
        source=BAZEL_ISSUES + "21978",
        example=(
            "ccache: error: Failed to create temporary file for /home/u/.ccache/tmp/a.stdout: Read-only file system"
        ),
    ),
)


_BY_NAME = {signature.name: signature.remedy for signature in SIGNATURES}
REMEDIES = {
    "disk-full": _BY_NAME["disk-full"],
    "out-of-memory": _BY_NAME["killed"],
    "unknown": "Read the end of the log. Check tf_bazel_flags, tf_configure_env and tf_patches first.",
}
