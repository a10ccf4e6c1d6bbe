"""Real interpreters judge the bytecode: `python -v` says whether an import took it."""

import subprocess
import zipfile

import pytest

from ansible_collections.tffleet.tensorflow.plugins.module_utils.wheels.bytecode import install_bytecode, pack_bytecode
from tests.support import tools

SYSTEM = str(tools.SYSTEM_PYTHON)
FILES = {"lab/__init__.py": "", "lab/where.py": "def here(): return here.__code__.co_filename", "lab/old.py": "print 2"}


def packed(folder, python, files=FILES, earlier=None):
    folder.mkdir()
    with zipfile.ZipFile(folder / "lab-1-py3-none-any.whl", "w") as wheel:
        for name, text in files.items():
            wheel.writestr(name, text)
    return pack_bytecode(str(folder), python, [], earlier)


def planted(site, archive, python, files=FILES):
    """What `here` returns, and the modules that came from bytecode."""
    for name, text in files.items():
        (site / name).parent.mkdir(parents=True, exist_ok=True)
        (site / name).write_text(text)
    install_bytecode(archive, [python], str(site))
    command = [python, "-BEv", "-c", "import lab.where; print(lab.where.here())"]
    finished = subprocess.run(command, cwd=site, capture_output=True, text=True, check=True)
    taken = [line for line in finished.stderr.splitlines() if " matches " in line and "/lab/" in line]
    return finished.stdout.strip(), [line.rpartition("/")[2] for line in taken]


@pytest.mark.parametrize("version", [None, "3.6"])
def test_an_import_takes_it_and_a_traceback_names_the_real_file(tmp_path, version):
    python = str(tools.python(version)) if version else SYSTEM
    found = planted(tmp_path / "site", packed(tmp_path / "result", python), python)
    assert found == (f"{tmp_path}/site/lab/where.py", ["__init__.py", "where.py"])


def test_a_users_python_is_not_given_the_admins_secrets(tmp_path, monkeypatch):
    monkeypatch.setenv("https_proxy", "http://admin:secret@proxy")
    assert install_bytecode("archive", ["sh", "-c", f"env > {tmp_path}/seen"], str(tmp_path))
    assert "secret@" not in (tmp_path / "seen").read_text()


def test_it_is_given_to_no_other_text_and_no_other_python(tmp_path):
    archive = packed(tmp_path / "result", SYSTEM)
    other = FILES | {"lab/where.py": "def here(): return 'other'"}
    assert planted(tmp_path / "text", archive, SYSTEM, other) == ("other", ["__init__.py"])
    assert planted(tmp_path / "python", archive, str(tools.python("3.6")))[1] == []


@pytest.mark.parametrize("kept", [0, 0.5, None])
def test_an_archive_that_is_cut_short_or_gone_costs_only_time(tmp_path, kept):
    whole = tmp_path / "result/bytecode.zip"
    packed(whole.parent, SYSTEM)
    if kept is not None:
        (tmp_path / "cut.zip").write_bytes(whole.read_bytes()[: int(whole.stat().st_size * kept)])
    assert planted(tmp_path / "site", str(tmp_path / "cut.zip"), SYSTEM) == (f"{tmp_path}/site/lab/where.py", [])
    assert packed(tmp_path / "next", SYSTEM, earlier=str(tmp_path / "cut.zip"))


def test_what_an_earlier_archive_holds_is_carried_over_if_it_is_still_needed(tmp_path):
    with zipfile.ZipFile(packed(tmp_path / "first", SYSTEM)) as first, zipfile.ZipFile(tmp_path / "e.zip", "w") as e:
        e.comment = first.comment
        for name in first.namelist():
            e.writestr(name, "earlier")
    files = {"lab/__init__.py": "", "lab/new.py": "x = 1"}
    with zipfile.ZipFile(packed(tmp_path / "second", SYSTEM, files, str(tmp_path / "e.zip"))) as second:
        assert sorted(second.read(name) == b"earlier" for name in second.namelist()) == [False, True]


def test_python_2_gets_none(tmp_path):
    assert packed(tmp_path / "result", str(tools.python("2.7"))) is None
