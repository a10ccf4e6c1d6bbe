"""Puts one generation on a starting interpreter's path. Each install holds a copy of this file, as _tffleet.py.

It runs at every start of the target's Python, which may be 2.7, so it imports next to nothing.
"""

# ruff: noqa: ANN001, ANN201, ANN202, ANN204
import os
import site
import sys

MYPY = False
if MYPY:
    from typing import Any, List  # noqa: F401

_active = []  # type: List[str]


def activate(folder, shadowed, libraries):
    # type: (str, List[str], List[str]) -> None
    """Move `folder`, which the caller has appended to the path, ahead of the `shadowed` site-packages."""
    if "_tffleet_venv.venv_start" in sys.modules and not hasattr(sys, "tffleet_venv"):
        take_over_venv()
        return
    sys.path.pop()
    if folder in sys.path:  # a venv reads its .pth files twice
        return
    shadowed = [os.path.realpath(path) for path in shadowed]
    places = [index for index, path in enumerate(sys.path) if os.path.realpath(path) in shadowed]
    sys.path.insert(places[0] if places else len(sys.path), folder)
    _active.append(folder)
    hold(folder)
    site.addsitedir(folder)
    if sys.version_info[0] > 2:
        sys.meta_path.insert(0, KernelHider(folder))
    if libraries:
        sys.meta_path.insert(0, LibraryLoader(libraries))
    if {"install", "check"} & set(getattr(sys, "argv", ["install"])):  # before Python 3.8 there are no arguments yet
        sys.meta_path.insert(0, PipWatcher(folder))


def take_over_venv():
    # type: () -> None
    """A venv that an earlier tffleet made is starting. Today's code chooses its generation instead, and upgrades it."""
    today = __import__("_tffleet_users.venv_start").venv_start
    sys.path.pop()
    vars(sys.modules["_tffleet_venv.venv_start"])["_announce"] = lambda *arguments: None
    today.start()


def hold(folder):
    # type: (str) -> None
    """Tell `tffleet clean` that this process may still import from the folder."""
    try:
        import fcntl

        descriptor = os.open(os.path.join(os.path.dirname(folder), "in-use"), os.O_RDONLY)
        fcntl.flock(descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except (ImportError, EnvironmentError):
        pass  # no reason to keep an interpreter from starting


class PipWatcher(object):
    """Tells pip, when it starts, which versions the generation has settled."""

    def __init__(self, folder):
        # type: (str) -> None
        self.folder = folder

    def find_spec(self, name, path=None, target=None):
        # type: (str, Any, Any) -> None
        if name == "pip._internal" and self.folder:
            folder, self.folder = self.folder, ""
            __import__("_tffleet_users.pip_guard").pip_guard.guard(folder)

    find_module = find_spec  # Python 2's name


class KernelHider(object):
    """Some releases load the kernels of every TensorFlow on the path, such as a stock one that a job still needs."""

    def __init__(self, folder):
        # type: (str) -> None
        self.folder = folder

    def find_spec(self, name, path=None, target=None):
        # type: (str, Any, Any) -> Any
        if name != "tensorflow":
            return None
        from importlib.machinery import PathFinder

        others = tuple(os.path.join(place, name, "") for place in sys.path if place != self.folder)
        spec = PathFinder.find_spec(name, [self.folder] if hasattr(sys, "tffleet_venv") else None)  # type: Any
        if not (spec and spec.origin and spec.origin.startswith(self.folder) and any(map(os.path.isdir, others))):
            return None
        run, exists = spec.loader.exec_module, os.path.exists

        def run_without_others(module):
            # type: (Any) -> None
            os.path.exists = lambda path: not str(path).startswith(others) and exists(path)
            try:
                run(module)
            finally:
                os.path.exists = exists

        spec.loader.exec_module = run_without_others
        return spec


class LibraryLoader(object):
    """Loads provisioned CUDA libraries when TensorFlow is first imported. The loader then finds them by name."""

    def __init__(self, libraries):
        # type: (List[str]) -> None
        self.libraries = libraries

    def find_spec(self, name, path=None, target=None):
        # type: (str, Any, Any) -> None
        if name == "tensorflow":
            libraries, self.libraries = self.libraries, []
            load_libraries([path for path in libraries if ".so" in os.path.basename(path)])
            show_to_xla(libraries)

    find_module = find_spec  # Python 2's name


def load_libraries(paths):
    # type: (List[str]) -> None
    """One library may need another, so go round until no more will load."""
    import ctypes

    while paths:
        failed = []
        for path in paths:
            try:
                ctypes.CDLL(path)
            except OSError:
                failed.append(path)
        paths = failed if len(failed) < len(paths) else []


def show_to_xla(paths):
    # type: (List[str]) -> None
    """XLA compiles kernels at run time, with ptxas and libdevice. A folder that the user names in XLA_FLAGS counts."""
    flags, search = os.environ.get("XLA_FLAGS", "").strip(), os.environ.get("PATH", os.defpath)
    if "xla_gpu_cuda_data_dir" in flags or flags[:1] not in ("", "-"):  # without a dash it names a file of flags
        return
    for folder, name in map(os.path.split, paths):
        if name.startswith("libdevice"):
            root = os.path.dirname(os.path.dirname(folder)).replace("\\", "\\\\").replace('"', '\\"')
            os.environ["XLA_FLAGS"] = ('--xla_gpu_cuda_data_dir="%s" %s' % (root, flags)).strip()
        elif name == "ptxas" and folder not in search.split(os.pathsep):
            os.environ["PATH"] = folder + os.pathsep + search  # older releases prefer any ptxas on PATH


def run_script():
    # type: () -> None
    """Run the active generation's console script that the first argument names."""
    del sys.argv[0]
    found = [path for path in (os.path.join(folder, "bin", sys.argv[0]) for folder in _active) if os.path.exists(path)]
    if not found:
        sys.exit("%s is not part of the live TensorFlow wheel." % sys.argv[0])
    with open(found[0], "rb") as file:
        start = file.read(512)
    if not (start.startswith(b"#!") and b"python" in start):
        os.execv(found[0], sys.argv)
    if sys.argv[0].startswith("jupyter"):
        show_to_jupyter(os.path.dirname(os.path.dirname(found[0])))
    # Some programs start others that lie beside them, which must be launchers too.
    launcher = os.path.join(os.path.dirname(sys.executable), sys.argv[0])
    sys.argv[0] = launcher if os.path.exists(launcher) else found[0]
    main = vars(sys.modules["__main__"])
    main["__file__"] = found[0]
    with open(found[0], "rb") as file:
        code = compile(file.read(), found[0], "exec")
    exec(code, main)


def show_to_jupyter(folder):
    # type: (str) -> None
    """Jupyter expects the files of its packages in the prefix, and they are in the generation."""
    for name, path in (("JUPYTER_PATH", folder + "/share/jupyter"), ("JUPYTER_CONFIG_PATH", folder + "/etc/jupyter")):
        if path not in os.environ.get(name, "").split(os.pathsep):
            os.environ[name] = os.pathsep.join(filter(None, [os.environ.get(name), path]))
    if os.path.isdir(folder + "/share/jupyter/lab"):
        os.environ.setdefault("JUPYTERLAB_DIR", folder + "/share/jupyter/lab")
