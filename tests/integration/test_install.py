"""The host's side of a rollout, with real interpreters, pip, uv and stand-in wheels."""

import functools
import http.server
import json
import os
import runpy
import shutil
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from ansible_collections.tffleet.tensorflow.plugins.module_utils.errors import FleetError
from ansible_collections.tffleet.tensorflow.plugins.module_utils.install import rollout, unpack
from ansible_collections.tffleet.tensorflow.plugins.module_utils.install.usage import installs_in_use
from ansible_collections.tffleet.tensorflow.plugins.module_utils.records.manifest import files_of
from tests.integration.workbench import Result, Workbench, pypi, standin
from tests.support import standins, tools
from tests.support.machine import REPOSITORY, wait_until

WRITER = REPOSITORY / "tests/standins/template/tensorflow/tools/pip_package/build_pip_package.py"
in_turns = pytest.mark.in_turns


def small_wheel(folder, name, version="1.0", requirements=(), script=False):
    files = {f"{name}.py": f"def main():\n    print({name!r}, {version!r})\n".encode()}
    if script:
        files[f"{name}-{version}.dist-info/entry_points.txt"] = f"[console_scripts]\n{name} = {name}:main\n".encode()
    path = folder / f"{name}-{version}-py3-none-any.whl"
    runpy.run_path(WRITER)["write_wheel"](path, files, requirements)
    return path


def with_dependency(variant, wheel):
    return Result(standins.wheel(variant), [*pypi("six"), wheel], pypi("pip", "uv"))


def cause_of(call, *arguments, **options):
    with pytest.raises(FleetError) as raised:
        call(*arguments, **options)
    return raised.value.cause


@pytest.fixture
def bench(tmp_path):
    return Workbench(tmp_path)


@pytest.fixture(scope="module")
def with_a(tmp_path_factory):
    """For tests that must leave build A live."""
    bench = Workbench(tmp_path_factory.mktemp("with-a"))
    bench.install(standin("A"))
    yield bench
    assert (bench.variant, bench.installed["drift"]) == ("A", [])


def test_another_build_of_one_version_replaces_it_whole_and_rolls_back(tmp_path):
    bench = Workbench(tmp_path / "it's a földer", path=tmp_path / "an env$HOME")
    first = with_dependency("A", small_wheel(tmp_path, "board", "1.0", script=True))
    second = with_dependency("B", small_wheel(tmp_path, "board", "2.0", script=True))
    bench.install(first)
    assert bench.install(first) == {"changed": False, "state": "current", "verified": False}
    bench.pip_install(small_wheel(tmp_path, "mine", requirements=["board<2"]))

    assert "mine 1.0 has requirement board<2" in bench.install(second)["conflicts"][0]
    assert bench.run(
        "import os, mine, tensorflow as tf; print([n for n in os.listdir(tf.__path__[0]) if 'only' in n])"
    ) == ("['only_in_B.py']")
    assert bench.command(f"{bench.path}/bin/board") == "board 2.0"
    assert "tensorflow==2.14.1" in bench.command(f"{bench.path}/bin/pip", "list", "--format=freeze")

    assert bench.roll_back(check_mode=True)["changed"] and bench.variant == "B"
    bench.roll_back()
    assert (bench.variant, bench.command(f"{bench.path}/bin/board")) == ("A", "board 1.0")
    assert bench.installed["last"]["by"] == "admin@laptop"
    assert not bench.roll_back()["changed"]


def test_a_running_process_keeps_its_build_through_two_rollouts(bench):
    bench.install(standin("A"))
    folder = bench.installed["live"]["folder"]
    program = "print(flush=True); input(); import tensorflow.only_in_A, tensorflow; print(tensorflow.VARIANT)"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([bench.python, "-c", program], env=bench.environment, **pipes) as job:
        job.stdout.readline()
        bench.install(standin("B"))
        bench.install(standin("C"))
        assert bench.variant == "C"
        assert folder in installs_in_use(bench.home)
        assert job.communicate("\n")[0].strip() == "A"
    assert installs_in_use(bench.home) == {bench.installed[role]["folder"] for role in ("live", "previous")}


@pytest.mark.parametrize("kind", ["user", pytest.param("venv", marks=in_turns), pytest.param("system", marks=in_turns)])
def test_a_stock_package_is_replaced_and_comes_back_on_rollback(tmp_path, kind):
    bench = Workbench(tmp_path, kind)
    bench.make_environment()
    bench.pip_install(standins.wheel("stock", project="tensorflow_cpu"), *pypi("six"))
    names = "import importlib.metadata as m; print(sorted({d.name for d in m.distributions() if 'tensorf' in d.name}))"

    bench.install(standin("A"))
    assert (bench.variant, bench.run(names)) == ("A", "['tensorflow']")

    bench.pip_install(standins.wheel("intruder"))
    assert bench.installed["drift"] == ["tensorflow 2.14.1 was installed over this wheel"]
    assert bench.install(standin("A"))["state"] == "repaired"
    assert (bench.variant, bench.installed["drift"]) == ("A", [])

    bench.roll_back()
    assert (bench.variant, bench.run(names)) == ("stock", "['tensorflow_cpu']")
    bench.check_health()


@pytest.mark.parametrize(
    ("wheel", "options", "cause"),
    [
        ({"broken": "signal"}, {}, "illegal-instruction"),
        ({"broken": "answer"}, {}, "verification-failed"),
        ({}, {"script": "import tensorflow\nassert tensorflow.VARIANT == 'A'"}, "verification-failed"),
        pytest.param({"broken": "import"}, {}, None, marks=in_turns),
        pytest.param({}, {"script": "import os\nos.kill(os.getpid(), 9)"}, "out-of-memory", marks=in_turns),
        pytest.param(
            {}, {"expected": {"mkl": True, "cuda": False, "gpu": False}}, "verification-failed", marks=in_turns
        ),
        pytest.param(
            {}, {"expected": {"mkl": False, "cuda": True, "gpu": False}}, "verification-failed", marks=in_turns
        ),
    ],
)
def test_a_build_that_fails_verification_never_goes_live(with_a, wheel, options, cause):
    with pytest.raises(FleetError) as raised:
        with_a.install(standin("B", **wheel), **options)
    assert raised.value.cause == cause if cause else "libstandin.so.1" in raised.value.message
    assert with_a.variant == "A"
    assert len(os.listdir(with_a.home.installs)) == 1


def test_pip_check_refuses_a_build_that_lacks_a_dependency(with_a, tmp_path):
    incomplete = with_dependency("B", small_wheel(tmp_path, "board", requirements=["absent"]))
    assert cause_of(with_a.install, incomplete) == "python-dependency"


def test_only_files_that_the_host_lacks_are_asked_for(with_a, tmp_path):
    assert with_a.install(standin("D"), delivery=tmp_path)["lacking"] == [standin("D").manifest["wheel"]["name"]]


def test_a_newer_state_is_refused_and_left_as_it_is(with_a):
    (path,) = Path(with_a.home.state).glob("*.json")
    before = path.read_text()
    newer = json.dumps({**json.loads(before), "format": 2})
    path.write_text(newer)
    try:
        assert with_a.installed["error"]["cause"] == "unknown-format"
        assert cause_of(with_a.install, standin("B")) == cause_of(with_a.roll_back) == "unknown-format"
        assert path.read_text() == newer
    finally:
        path.write_text(before)


def test_a_first_install_has_nothing_to_roll_back_to(with_a):
    assert cause_of(with_a.roll_back) == "no-previous-install"


def test_pip_installs_a_tensorflow_1_build_where_there_is_no_uv(bench):
    bench.install(standin("A", "1.15.0-rc3", installers=("pip",), configs=("mkl",)), expected=expected(mkl=True))
    assert bench.variant == "A"


def expected(**asked):
    return {"mkl": False, "cuda": False, "gpu": False, **asked}


@in_turns
def test_a_rollback_to_an_install_that_no_longer_works_is_refused(bench):
    bench.install(standin("A"))
    bench.install(standin("B"))
    Path(bench.installed["previous"]["folder"], "site-packages/six.py").unlink()
    assert cause_of(bench.roll_back) == "install-damaged"
    assert bench.variant == "B"


@in_turns
@pytest.mark.parametrize("lost", ["bin/python3", "lib/*/site-packages/tffleet.pth", "lib/tffleet/installs/*/*/six.py"])
def test_what_has_gone_is_noticed_and_restored_and_users_packages_stay(tmp_path, lost):
    bench = Workbench(tmp_path, path=tmp_path / "env")
    bench.install(standin("A"))
    bench.pip_install(small_wheel(tmp_path, "mine"))
    (path,) = (tmp_path / "env").glob(lost)
    path.unlink()
    assert bench.installed["drift"]
    with pytest.raises(FleetError):
        bench.check_health()

    assert bench.install(standin("A"))["state"] == "repaired"
    assert (bench.variant, bench.installed["drift"], bench.run("import mine")) == ("A", [], "")


@in_turns
def test_a_staged_build_goes_live_later_without_another_delivery(bench, tmp_path):
    bench.install(standin("A"))
    assert bench.install(standin("B"), switch=False)["state"] == "staged"
    assert bench.variant == "A"
    assert bench.install(standin("B"), delivery=tmp_path / "nothing")["state"] == "installed"
    assert bench.variant == "B"


@in_turns
@pytest.mark.parametrize("large", [False, True])
def test_modules_that_verification_does_not_import_get_bytecode_too(bench, monkeypatch, large):
    if large:
        monkeypatch.setattr(unpack, "_FEW_MODULES", 1)
    bench.install(standin("A"))
    package = Path(bench.installed["live"]["folder"], "site-packages/tensorflow")
    wait_until(lambda: list(package.glob("__pycache__/only_in_A.*.pyc")), "the bytecode")


@in_turns
def test_two_rollouts_at_once_take_turns(bench, tmp_path):
    results = [standin("A"), standin("B")]
    deliveries = [result.deliver(tmp_path / result.id) for result in results]
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda result, delivery: bench.install(result, delivery=delivery), results, deliveries))
    installed = bench.installed
    assert ({installed["id"], installed["previous"]["id"]}, installed["drift"]) == ({one.id for one in results}, [])


def test_a_folder_of_other_programs_is_not_taken_for_a_venv(tmp_path):
    (tmp_path / "local/bin").mkdir(parents=True)
    (tmp_path / "local/bin/python").symlink_to(tools.SYSTEM_PYTHON)
    assert cause_of(Workbench(tmp_path, path=tmp_path / "local").install, standin("A")) == "bad-setting"
    assert [path.name for path in (tmp_path / "local").rglob("*")] == ["bin", "python"]


@in_turns
def test_wheels_are_pulled_from_a_web_server(bench, tmp_path):
    result, served = standin("A"), tmp_path / "served"
    served.mkdir()
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=served)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        assert cause_of(bench.install, result, url=url) == "download-failed"
        delivery = result.deliver(tmp_path / "files")
        for path, file in files_of(result.manifest).items():
            (served / path).parent.mkdir(exist_ok=True)
            shutil.copy(delivery / file["sha256"], served / path)
        bench.install(result, url=url)
        server.shutdown()
    assert bench.variant == "A"


@in_turns
def test_provisioned_libraries_load_with_nothing_set(bench, tmp_path, monkeypatch):
    compile_empty = ["gcc", "-shared", "-xc", "/dev/null", "-Wl,--no-as-needed"]
    runtime, blas = tmp_path / "libcudart.so.99", tmp_path / "libcublas.so.99"
    subprocess.run([*compile_empty, f"-Wl,-soname,{runtime.name}", "-o", runtime], check=True)
    subprocess.run([*compile_empty, f"-Wl,-soname,{blas.name}", "-xnone", runtime, "-o", blas], check=True)
    monkeypatch.setattr(rollout, "runtime_libraries", lambda home, wanted: [str(blas), str(runtime)])
    program = "import tensorflow, ctypes; ctypes.CDLL('libcublas.so.99')"

    bench.install(standin("A"), script=program)

    bench.run(program)
    assert bench.run("print('libcu' in open('/proc/self/maps').read())") == "False"


@in_turns
@pytest.mark.parametrize("version", ["2.7", "3.6"])
@pytest.mark.parametrize("kind", ["venv", "user"])
def test_an_old_python_gets_its_build(tmp_path, kind, version):
    python = tools.python(version)
    installers = pypi("pip", *(["virtualenv"] if version == "2.7" else []), python=python)
    bench = Workbench(tmp_path, kind, python=python)
    for variant in "AB":
        bench.install(Result(standins.wheel(variant, "1.15.0-rc3", python=version), pypi("six"), installers))
    assert (bench.variant, bench.installed["drift"]) == ("B", [])
    bench.roll_back()
    assert bench.variant == "A"


def test_onednn_on_arm_is_on_for_users_though_it_is_off_by_default(tmp_path):
    expected = {"mkl": True, "cuda": False, "gpu": False}
    bench = Workbench(tmp_path)
    bench.install(standin("A", configs=("mkl_aarch64",)), expected=expected)
    is_on = "from tensorflow.python import pywrap_tensorflow as tf; print(tf.IsMklEnabled())"
    assert bench.run(is_on) == "True"
    bench.command(bench.python.rpartition("/")[0] + "/tffleet-venv", "--pin", tmp_path / "pinned")
    assert bench.command(tmp_path / "pinned/bin/python", "-c", is_on) == "True"
    bench.environment["TF_ENABLE_ONEDNN_OPTS"] = "0"
    assert bench.run(is_on) == "False"
    with pytest.raises(FleetError, match="MKL was asked for"):
        bench.install(standin("B"), expected=expected)
