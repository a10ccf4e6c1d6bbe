"""An environment's users: an account with no rights, the packages that they install, and their module systems."""

import runpy
import shlex

from tests.support import tools
from tests.support.machine import REPOSITORY, run

MODULE_SYSTEMS = ("lmod", "environment-modules")
_WRITER = REPOSITORY / "tests/standins/template/tensorflow/tools/pip_package/build_pip_package.py"
# Runs its second argument as a cell in the kernel that its first names, as a notebook does.
_CLIENT = """
import sys
from jupyter_client.manager import start_new_kernel
manager, client = start_new_kernel(kernel_name=sys.argv[1], startup_timeout=300)
def show(message):
    if message["content"].get("name") == "stdout":
        print(message["content"]["text"], end="")
reply = client.execute_interactive(sys.argv[2], output_hook=show, timeout=600)["content"]
manager.shutdown_kernel(now=True)
sys.exit(None if reply["status"] == "ok" else "\\n".join(reply["traceback"]))
"""


def package(folder, name, version="1.0", requires=(), code="", scripts=None):
    """A wheel of one module. `scripts` is {script: "module:function"}, and `main` prints the name and the version."""
    source = f"VERSION = {version!r}\n{code}\ndef main():\n    print({name!r} + ' ' + VERSION)\n"
    files = {f"{name}.py": source.encode()}
    if scripts:
        lines = ["[console_scripts]", *(f"{script} = {entry}" for script, entry in scripts.items()), ""]
        files[f"{name}-{version}.dist-info/entry_points.txt"] = "\n".join(lines).encode()
    folder.mkdir(exist_ok=True)
    return write_wheel(folder / f"{name}-{version}-py2.py3-none-any.whl", files, requires)


def write_wheel(path, files, requires=()):
    runpy.run_path(_WRITER)["write_wheel"](path, files, requires)
    return path


def install_module_system(host, name):
    """Debian's own package. The two exclude each other, so each is installed on a host and not on this machine."""

    def make(folder):
        folder.mkdir()
        run(["apt-get", "download", "-qq", name], cwd=folder)

    (archive,) = tools.cached(f"deb-{name}", name, make).glob("*.deb")
    host.run(["dpkg", "--install", "--no-triggers", archive], root=True)


class User:
    """Has no sudo, and a home that no admin but root can enter."""

    def __init__(self, host, name="ada", uid=4300):
        self._host, self.name, self.home = host, name, f"/home/{name}"
        host.run(["useradd", "--uid", uid, "--create-home", "--shell", "/bin/bash", name], root=True)
        host.run(["chown", name, self.home], root=True)  # a shared home is there already
        host.run(["chmod", "700", self.home], root=True)

    def type(self, *lines, check=True):
        """In a login shell, which ends at the first line that fails. Returns stdout, or without `check` the process."""
        script = "\n".join(f"{line} || exit" for line in lines)
        finished = self._host.run(["runuser", "--login", self.name, "--command", script], root=True, check=check)
        return finished.stdout.strip() if check else finished


def python(program, interpreter="python"):
    return shlex.join([interpreter, "-c", program])


def cell(kernel, code, interpreter="python"):
    return shlex.join([interpreter, "-c", _CLIENT, kernel, code])
