"""Stand-in TensorFlow checkouts and wheels, rendered from tests/standins."""

import functools
import json
import platform
import runpy
import shutil
import tempfile
from pathlib import Path

import jinja2
import yaml
from packaging.version import Version

from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.versions import within
from tests.support import bazels, tools
from tests.support.machine import REPOSITORY, SYSTEM_PATH, run

_FOLDER = REPOSITORY / "tests/standins"
_TEMPLATE = _FOLDER / "template"
_IO = _FOLDER / "io"
ERAS = yaml.safe_load((_FOLDER / "eras.yml").read_text())
SOURCES = sorted(path.name.removesuffix(".j2") for path in _TEMPLATE.glob("tensorflow/core/kernels/*.c*"))
VARIANT_FILE = "tensorflow/python/variant.py"
# A patch file for any era, after which `tensorflow.VARIANT` is "patched".
PATCH = f'--- a/{VARIANT_FILE}\n+++ b/{VARIANT_FILE}\n@@ -1 +1 @@\n-VARIANT = "release"\n+VARIANT = "patched"\n'

# Where a template goes, if not under its own name. None leaves it out of that era.
_PLACES = {
    "bazelrc": lambda era: era["rc"],
    "bazelversion": lambda era: ".bazelversion" if "file" in era["bazel"] else None,
    "gitignore": lambda era: ".gitignore",
}
_ONLY_WITH_PACKAGING = {
    "build_pip_package.sh": "script",
    "build_pip_package.py": "wheel",
    "wheel.bzl": "wheel",
    "tf_version.bzl": "wheel",
}
_GIT = {
    "PATH": SYSTEM_PATH,
    "GIT_CONFIG_GLOBAL": "/dev/null",
    **{f"GIT_{role}_NAME": "tffleet tests" for role in ("AUTHOR", "COMMITTER")},
    **{f"GIT_{role}_EMAIL": "tests@example.invalid" for role in ("AUTHOR", "COMMITTER")},
    **{f"GIT_{role}_DATE": "2020-01-01T00:00:00Z" for role in ("AUTHOR", "COMMITTER")},
}
# What a broken wheel adds to its kernels module.
_FAULTS = {
    "import": "raise ImportError('libstandin.so.1: cannot open shared object file: No such file or directory')",
    "answer": "def _floats(values):\n  return (ctypes.c_float * len(values))(*[value + 1 for value in values])",
    "lanes": "def quantize(values, scale, right=quantize):\n"
    "  whole = len(values) // 64 * 64\n"
    "  return right([values[at ^ 16 if at < whole else at] for at in range(len(values))], scale)",
    "signal": "def _floats(values):\n  os.kill(os.getpid(), 4)",
}


def settings(era, python=tools.SYSTEM_PYTHON):
    """The tf_* settings with which a fleet host builds this era, with no route out."""
    wheels, bazel = " ".join(map(str, tools.small_wheels(python))), bazel_of(era)
    return {
        "tf_version": ERAS[era].get("branch", ERAS[era]["tag"]),
        "tf_source": str(repository()),
        **({"tf_io_source": str(io_repository())} if "requires" in ERAS[era] else {}),
        "tf_python": str(python),
        # Clang would come from conda-forge.
        **({"tf_compiler": "gcc"} if within(era, "2.13-") else {}),
        "tf_bazel_mirror": bazels.mirror(bazel).as_uri(),
        # An older Bazel has no such option, and nothing to download either.
        "tf_bazel_flags": ["--experimental_repository_disable_download"] if bazels.is_from_conda(bazel) else [],
        "tf_network_env": {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": wheels},
    }


def bazel_of(era):
    """The version that the era's release is tested with. A mirror with only that one fails any other choice."""
    return ERAS[era]["bazel"].get("file") or ERAS[era]["bazel"].get("most") or ERAS[era]["bazel"]["least"]


def write_checkout(era, folder):
    """Write an era's source tree, without git."""
    row = ERAS[era]
    values = {**row, "release": Version(row["version"]).release[:2]}
    for template in _template_files():
        name = str(template.relative_to(_TEMPLATE)).removesuffix(".j2")
        place = _PLACES[name](row) if name in _PLACES else name
        other_packaging = _ONLY_WITH_PACKAGING.get(Path(name).name, row["packaging"]) != row["packaging"]
        unbundled = name.startswith("bundled/") and name.split("/")[1] not in row.get("bundles", ())
        if (
            place is None
            or other_packaging
            or unbundled
            or (name.startswith("tensorflow/lite/") and not row.get("lite"))
        ):
            continue
        text = template.read_text()
        if template.suffix == ".j2":
            text = jinja2.Template(text, trim_blocks=True, keep_trailing_newline=True).render(values)
        (folder / place).parent.mkdir(parents=True, exist_ok=True)
        (folder / place).write_text(text)
        (folder / place).chmod(0o755 if text.startswith("#!") else 0o644)
    return folder


def repository():
    """One git repository with every era's tag and branch. Read-only: to change it, `git clone --mirror` it."""

    def make(folder):
        folder.mkdir()
        git(folder, "init", "-q", "--initial-branch=master")
        for era, row in ERAS.items():
            git(folder, "rm", "-rq", "--ignore-unmatch", ".")
            write_checkout(era, folder)
            git(folder, "add", "--all")
            git(folder, "commit", "-qm", f"Stand-in for {row['version']}")
            git(folder, "tag", row["tag"])
            if "branch" in row:
                git(folder, "branch", row["branch"])
        git(folder, "switch", "-qc", "spare")
        (folder / VARIANT_FILE).write_text('VARIANT = "picked"\n')
        git(folder, "commit", "-qam", "A fix that no release has")
        git(folder, "switch", "-q", "master")

    return tools.cached("standins", _fingerprint(), make)


def io_repository():
    """A stand-in for TensorFlow I/O with the tag v0.23.1, which fits 2.7.0. Read-only."""

    def make(folder):
        shutil.copytree(_IO, folder, ignore=shutil.ignore_patterns("__pycache__"))
        shutil.copytree(_TEMPLATE / "third_party", folder / "third_party")
        rules = [line for line in (_TEMPLATE / "WORKSPACE.j2").read_text().splitlines() if "third_party/rules_" in line]
        (folder / "WORKSPACE").write_text("".join(f"{line}\n" for line in rules))
        git(folder, "init", "-q", "--initial-branch=master")
        git(folder, "add", "--all")
        git(folder, "commit", "-qm", "Stand-in for TensorFlow I/O")
        git(folder, "tag", "v0.23.1")

    return tools.cached("standin-io", _fingerprint(), make)


def spare_commit():
    """A commit that any era can cherry-pick, after which `tensorflow.VARIANT` is "picked"."""
    return git(repository(), "rev-parse", "spare")


def archive(era, suffix="tar.gz"):
    """An era as a release archive, `tar.gz` or `zip`, with one folder at its top."""
    source, stem = repository(), f"tensorflow-{ERAS[era]['version']}"

    def make(folder):
        folder.mkdir()
        git(source, "archive", f"--prefix={stem}/", "-o", folder / f"{stem}.{suffix}", ERAS[era]["tag"])

    return tools.cached(stem, (_fingerprint(), suffix), make) / f"{stem}.{suffix}"


def git(folder, *arguments):
    return run(["git", "-C", folder, *arguments], env=_GIT).stdout.strip()


def wheel(
    variant="A", era="2.14.1", *, broken=None, copts=(), configs=(), project="tensorflow", python=None, arm=False
):
    """A stand-in wheel made without Bazel. All variants of an era have the same file name.

    Each reports its `tensorflow.VARIANT` and has a file `tensorflow/only_in_VARIANT.py`. `broken` is `import`, `answer`
    (wrong results), `lanes` (it quantizes each 64 values in the wrong order) or `signal` (SIGILL in the first kernel).
    `python` is a version, by default the system's. With `arm` it is for aarch64.
    """
    python = python or tools.python_version(tools.SYSTEM_PYTHON)
    tag = "cp" + python.replace(".", "")
    abi = tag + {"2.7": "mu", "3.5": "m", "3.6": "m", "3.7": "m"}.get(python, "")
    name = f"{project}-{Version(ERAS[era]['version'])}-{tag}-{abi}-linux_{'aarch64' if arm else platform.machine()}.whl"

    def make(folder):
        files = _package_files(era, copts, "aarch64-linux-gnu-gcc" if arm else "gcc")
        options = {"copts": copts, "cxxopts": [], "defines": {f"config_{config}": "true" for config in configs}}
        files["tensorflow/build_options.json"] = json.dumps(options).encode()
        files[VARIANT_FILE] = f"VARIANT = {variant!r}\n".encode()
        files[f"tensorflow/only_in_{variant}.py"] = b""
        if broken:
            files["tensorflow/python/kernels.py"] += f"\n\n{_FAULTS[broken]}\n".encode()
        folder.mkdir()
        writer = runpy.run_path(_TEMPLATE / "tensorflow/tools/pip_package/build_pip_package.py")
        writer["write_wheel"](folder / name, files)

    return tools.cached(f"standin-{variant}", (_fingerprint(), name, variant, broken, copts, configs), make) / name


def _package_files(era, copts, gcc):
    with tempfile.TemporaryDirectory() as scratch:
        package = write_checkout(era, Path(scratch)) / "tensorflow"
        library = package / "libtensorflow_kernels.so"
        run([gcc, "-shared", "-fPIC", "-O2", *copts, "-o", library, *sorted(package.glob("core/kernels/*.c"))])
        paths = [library, package / "__init__.py", *package.glob("keras/*.py"), *package.glob("python/**/*.py")]
        return {str(path.relative_to(scratch)): path.read_bytes() for path in sorted(paths)}


_REPORT = """import json, tensorflow as tf
product = tf.matmul([[1., 2.]], [[3.], [4.]]).values[0]
print(json.dumps(dict(tf.report(), version=tf.__version__, variant=tf.VARIANT, file=tf.__file__, product=product)))"""


def report(host, *python):
    """Run a kernel of the stand-in that this Python imports on the host, and return what it says of itself:
    version, variant, file, copts, cxxopts, defines, configs, macros and compiler."""
    said = json.loads(host.run([*python, "-c", _REPORT]).stdout)
    assert said.pop("product") == 11
    return said


def _template_files(folder=_TEMPLATE):
    return sorted(path for path in folder.rglob("*") if path.is_file() and "__pycache__" not in path.parts)


@functools.cache
def _fingerprint():
    paths = [Path(__file__), _FOLDER / "eras.yml", *_template_files(), *_template_files(_IO)]
    return [(str(path.relative_to(REPOSITORY)), path.read_bytes()) for path in paths]
