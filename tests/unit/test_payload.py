"""The real zipimport of each Python runs a module's archive, and a spy counts what it compiles."""

import json
import subprocess
import zipfile

import pytest

from ansible_collections.tffleet.tensorflow.plugins.module_utils import payload
from tests.support import tools

PROGRAM = """
import builtins, inspect, json, sys
sys.path.insert(0, sys.argv[1])
import lab.payload
lab.payload.compile_once()
compiled, real = [], compile
builtins.compile = lambda text, name, *rest, **named: compiled.append(name) or real(text, name, *rest, **named)
import lab.inner.deep as deep
print(json.dumps([compiled, [lab.inner.__file__, deep.__file__], inspect.getsource(deep)]))
"""


@pytest.mark.parametrize("version", [None, "3.6", "3.10"])
def test_each_file_is_compiled_once_and_keeps_its_name_and_source(tmp_path, version):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.write(payload.__file__, "lab/payload.py")
        for name in ("lab/__init__.py", "lab/inner/__init__.py", "lab/inner/deep.py"):
            archive.writestr(name, f"# {name}\n")
    python = tools.python(version) if version else tools.SYSTEM_PYTHON

    compiled, files, source = json.loads(subprocess.check_output([python, "-c", PROGRAM, archive.filename]))

    assert files == [f"{archive.filename}/lab/inner/{name}.py" for name in ("__init__", "deep")]
    assert compiled == ([] if version == "3.6" else files)  # that zipimport is written in C, and needs no help
    assert source == "# lab/inner/deep.py\n"
