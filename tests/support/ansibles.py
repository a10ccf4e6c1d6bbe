"""Virtual environments with the oldest and the newest ansible-core that tffleet supports.

`python -m tests.support.ansibles oldest` makes one if need be, and prints its folder.
"""

import shutil
import sys

from tests.support import bytecode, tools
from tests.support.machine import REPOSITORY, run

# Each ansible-core with a Python that it runs on. The first is also the oldest Python for a controller.
VERSIONS = {"oldest": ("2.16", "3.10"), "newest": ("2.22", "3.13")}


def environment(end):
    core, python = VERSIONS[end]
    interpreter = tools.python(python)

    def make(folder):
        run([interpreter, "-m", "venv", "--without-pip", folder])
        packages = [f"ansible-core=={core}.*", "hypothesis", "pytest", "pytest-xdist", "--editable", REPOSITORY]
        run([interpreter, "-m", "pip", "--python", folder / "bin/python", "install", "--no-compile", *packages])
        shutil.copy(bytecode.sitecustomize(), folder / f"lib/python{python}/site-packages")

    key = (REPOSITORY, python, *((REPOSITORY / name).read_text() for name in ("pyproject.toml", "galaxy.yml")))
    return tools.cached(f"ansible-core-{core}", key, make)


if __name__ == "__main__":
    print(environment(sys.argv[1]))
