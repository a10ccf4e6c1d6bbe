"""The provision role and its modules on fleet hosts."""

import contextlib
import functools
import hashlib
import http.server
import json
import re
import threading

import pytest
import yaml

from tests.support import ansibles, gpu, standins, tools
from tests.support.controller import Controller
from tests.support.fleet import Fleet
from tests.support.machine import REPOSITORY, run

HOME = "/home/tf/tffleet"
PYTHON = {"version": "3.11", "abi": None, "path": tools.SYSTEM_PYTHON}
GCC = {"kind": "gcc", "version": "12", "path": "/usr/bin/gcc"}
IMPORT_ALL = """
import importlib, os, sys, types
for name in ("ansible", "ansible.module_utils", "ansible.module_utils.basic"):
    sys.modules[name] = types.ModuleType(name)
sys.modules["ansible.module_utils.basic"].AnsibleModule = object
for path in sys.argv[1:]:
    importlib.import_module(os.path.splitext(path)[0].replace("/", ".").replace(".__init__", ""))
print(sys.version_info[:2])
"""


@pytest.fixture
def online():
    with Fleet(online=True) as fleet, contextlib.closing(Controller(fleet)) as controller:
        yield fleet, controller


def play(controller, tasks, *arguments, variables=None, **options):
    path = controller.home / "play.yml"
    content = [{"hosts": "all", "gather_facts": False, "vars": variables or {}, "tasks": tasks}]
    path.write_text(yaml.safe_dump(json.loads(json.dumps(content, default=str))))
    collections = {"ANSIBLE_COLLECTIONS_PATH": str(REPOSITORY / "collections")}
    return controller.playbook(path, *arguments, env=collections, timeout=3000, **options)


def keep(controller, expression):
    """A task that stores a value, and the file that it goes to."""
    path = controller.home / "kept.json"
    copy = {"content": f"{{{{ {expression} | to_json }}}}", "dest": path}
    return {"ansible.builtin.copy": copy, "delegate_to": "localhost", "changed_when": False}, path


def provision(controller, *arguments, packages=(), python=PYTHON, mirror=None, then=(), environment=None):
    wanted = {"python": python, "compiler": GCC, "cuda": None}
    order = {
        **wanted,
        "builder": "node1",
        "home": HOME,
        "packages": list(packages),
        "source": {"refresh": False},
        "providers": {"bazel_mirror": mirror, "cuda_provider": "auto", "cuda_files": []},
        "environment": environment or {},
    }
    needs = {**wanted, "bazel": tools.BAZEL, "requirements": ["six"], "bare_requirements": []}
    role = "tffleet.tensorflow.provision"
    tasks = [{"ansible.builtin.import_role": {"name": role, "tasks_from": entry}} for entry in ("packages", "main")]
    variables = {"provision_order": order, "provision_needs": needs}
    return play(controller, [*tasks, *then], *arguments, variables=variables)


@contextlib.contextmanager
def serving(fleet, folder):
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=folder)
    with fleet.network():
        server = http.server.ThreadingHTTPServer((fleet.address, 0), handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    with server:
        yield f"http://{fleet.address}:{server.server_port}"
        server.shutdown()


def test_all_host_side_code_imports_on_python_3_6():
    files = [*REPOSITORY.glob("plugins/module_utils/**/*.py"), *REPOSITORY.glob("plugins/modules/*.py")]
    names = [path.relative_to(REPOSITORY) for path in files]
    assert run([tools.python("3.6"), "-B", "-c", IMPORT_ALL, *names], cwd=REPOSITORY).stdout == "(3, 6)\n"


def test_the_role_takes_bazel_from_a_mirror_once_and_check_mode_changes_nothing(fleet, controller, tmp_path):
    node = fleet.add("node1", bazel=False)
    node.run("rm -f /usr/local/bin/micromamba /usr/local/bin/mamba /usr/local/bin/conda", root=True)
    controller.inventory()
    release = tmp_path / tools.BAZEL / f"bazel-{tools.BAZEL}-linux-x86_64"
    release.parent.mkdir()
    release.write_bytes(tools.bazel().read_bytes())
    release.with_name(f"{release.name}.sha256").write_text(hashlib.sha256(release.read_bytes()).hexdigest())
    offline = standins.settings("2.14.1")["tf_network_env"]

    with serving(fleet, tmp_path) as mirror:
        assert provision(controller, "--check", mirror=mirror, environment=offline).succeeded().changed == 1
        assert not node.exists(HOME)
        assert provision(controller, mirror=mirror, environment=offline).succeeded().changed == 1
    task, kept = keep(controller, "provision_result.toolchain")
    assert provision(controller, mirror=mirror, environment=offline, then=[task]).succeeded().changed == 0

    toolchain = json.loads(kept.read_text())
    use = "python -c 'import six' && bazel --version"
    assert tools.BAZEL in node.run(use, env={"PATH": ":".join(toolchain["path"])}).stdout
    assert not node.exists("/home/tf/.cache/bazel")


@pytest.mark.slow
def test_a_minimal_debian_becomes_a_builder(online):
    fleet, controller = online
    node = fleet.add("node1", root=tools.debian_root())
    controller.inventory({**standins.settings("2.14.1"), "tf_home": HOME, "tf_install": "none"})
    assert not node.exists("/usr/bin/gcc")

    assert controller.playbook("playbooks/provision.yml", timeout=3000).succeeded().changed

    node.run("g++ --version && git --version && pkg-config --exists hdf5 && ls /usr/include/python3*/Python.h")
    node.run(f"{HOME}/tools/environment/*/bin/python -c 'import wheel'")
    assert node.run(["find", HOME, "!", "-user", "tf"]).stdout == ""
    assert controller.playbook("playbooks/provision.yml").succeeded().changed == 0


@pytest.mark.slow
def test_a_compiler_comes_from_the_distribution_where_there_is_no_conda(online):
    fleet, controller = online
    node = fleet.add("node1", root=tools.debian_root())
    controller.inventory()
    task = {"tffleet.tensorflow.packages": {"names": ["compiler", "gcc:11", "gcc:6"]}, "become": True, "register": "r"}
    store, kept = keep(controller, "r")

    play(controller, [task, store]).succeeded()

    assert json.loads(kept.read_text())["notes"] == ["No repository of this host offers gcc:6."]
    assert node.run("g++-11 -dumpversion; gcc -dumpversion").stdout.split() == ["11", "12"]


@pytest.mark.in_turns
def test_the_probe_and_the_toolchain_run_on_python_3_6_under_ansible_core_2_16(fleet, controller):
    python = tools.python("3.6")
    controller.environment["PATH"] = f"{ansibles.environment('oldest')}/bin:/usr/bin:/bin"
    offline = standins.settings("2.14.1", python)["tf_network_env"]
    node = fleet.add("node1")
    controller.inventory(hosts={"node1": {"ansible_python_interpreter": python}})
    probe = {"tffleet.tensorflow.probe": {"home": HOME, "pythons": [python]}, "register": "probed"}
    store, kept = keep(controller, "[probed.facts, provision_result.toolchain, ansible_version.full]")
    store["vars"] = {"ansible_python_interpreter": tools.SYSTEM_PYTHON}
    need = {"version": "3.6", "abi": "cp36m", "path": python}

    provision(controller, python=need, environment=offline, then=[probe, store]).succeeded()

    facts, toolchain, ansible = json.loads(kept.read_text())
    assert ansible.startswith("2.16.")
    assert (facts["hostname"], facts["named_pythons"][str(python)]["abi"]) == ("node1", "cp36m")
    assert "3.6" in node.run([toolchain["python"]["path"], "-c", "import six, sys; print(sys.version)"]).stdout


@pytest.mark.slow
def test_the_real_configure_accepts_the_cuda_that_the_role_installed(online):
    fleet, controller = online
    node = fleet.add("node1")
    node.run("rm -rf /usr/local/cuda*", root=True)
    controller.inventory()
    cuda = {"version": "12.2", "cudnn": "8.9", "nccl": "2", "capabilities": [], "paths": [], "hermetic": False}
    source = {"kind": "debian", "location": "debian", "ref": "2.14.1", "patches": [], "refresh": False}
    order = {
        "id": "cuda",
        "builder": "node1",
        "home": HOME,
        "source": {**source, "sha256": None, "debian_mirror": None},
        "providers": {},
        "environment": {},
    }
    needs = {"python": PYTHON, "compiler": GCC, "cuda": cuda, "bazel": tools.BAZEL}
    roles = [
        {"ansible.builtin.import_role": {"name": f"tffleet.tensorflow.{name}"}} for name in ("source", "provision")
    ]
    store, kept = keep(controller, "[source_result.checkout.path, provision_result.toolchain]")
    variables = {"source_order": order, "provision_order": order, "provision_needs": needs}
    play(controller, [*roles, store], variables=variables).succeeded()
    checkout, toolchain = json.loads(kept.read_text())
    (root,) = {library["root"] for library in toolchain["cuda"]}
    answers = {
        **dict.fromkeys(("TF_NEED_ROCM", "TF_NEED_TENSORRT", "TF_CUDA_CLANG", "TF_SET_ANDROID_WORKSPACE"), "0"),
        **dict.fromkeys(("TF_NEED_CUDA", "USE_DEFAULT_PYTHON_LIB_PATH"), "1"),
        "PATH": ":".join(toolchain["path"]),
        "PYTHON_BIN_PATH": toolchain["python"]["path"],
        "GCC_HOST_COMPILER_PATH": toolchain["compiler"]["path"],
        "CC_OPT_FLAGS": "-Wno-sign-compare",
        "TF_CUDA_PATHS": root,
        "TF_CUDA_VERSION": "12.2",
        "TF_CUDNN_VERSION": "8",
        "TF_NCCL_VERSION": "2",
        "TF_CUDA_COMPUTE_CAPABILITIES": "6.1",
    }

    said = node.run("./configure <&-", env=answers, cwd=checkout).stdout

    assert root.startswith(f"{HOME}/tools/")
    for found in ("CUDA 12.2", "cuDNN 8", "NCCL 2"):
        assert re.search(rf"Found {found} in:\s+{root}/lib64\s+{root}/include", said), said
    assert "--config=cuda" in node.read(f"{checkout}/.tf_configure.bazelrc")


CUDNN_SPEC = """Name: libcudnn8
Version: 1
Release: 1
Summary: -
License: -
%description
%install
mkdir -p %{buildroot}
cp -a /srv/cudnn %{buildroot}/usr
%files
/usr/*
"""


@pytest.mark.slow
def test_cudnn_comes_out_of_an_rpm(online):
    fleet, controller = online
    node = fleet.add("node1")
    controller.inventory()
    gpu.add_cuda(node, "11.5")
    gpu.add_cudnn(node, "8.3.1", "/srv/cudnn")
    node.write("/srv/cudnn.spec", CUDNN_SPEC, root=True)
    node.run("apt-get update -q && apt-get install -qy --no-install-recommends rpm", root=True)
    node.run("rpmbuild -bb --define '_rpmdir /srv' --define '_rpmfilename cudnn.rpm' /srv/cudnn.spec", root=True)
    cuda = {"version": "11.5", "cudnn": "8.3", "nccl": None, "capabilities": [], "paths": [], "hermetic": False}
    needs = {"python": PYTHON, "compiler": GCC, "cuda": cuda, "bazel": tools.BAZEL}
    arguments = {"home": HOME, "needs": needs, "providers": {"cuda_files": ["/srv/cudnn.rpm"]}}
    store, kept = keep(controller, "r.toolchain.cuda")

    play(controller, [{"tffleet.tensorflow.toolchain": arguments, "register": "r"}, store]).succeeded()

    (cudnn,) = (library for library in json.loads(kept.read_text()) if library["name"] == "cudnn")
    assert (cudnn["version"], cudnn["root"].startswith(f"{HOME}/tools/cuda/files-")) == ("8.3.1", True)


RPMS = {
    "git-core": "",
    "rsync": "Requires: nvidia-driver-libs",
    "nvidia-driver-libs": "",
    "old-zip": "",
    "zip": "Obsoletes: old-zip",
}
REPOSITORY_FILE = "[test]\nname=test\nbaseurl=file:///srv/rpms\nenabled=1\ngpgcheck=0\n"


@pytest.mark.slow
@pytest.mark.parametrize(("system", "manager"), [("fedora", "dnf"), ("opensuse", "zypper")])
def test_real_dnf_and_zypper_install_and_are_kept_from_harm(online, system, manager):
    """Debian packages both managers. They run here against a repository of empty packages."""
    fleet, controller = online
    node = fleet.add("node1", root=tools.debian_root())
    controller.inventory()
    node.run(f"apt-get update -q && apt-get install -qy --no-install-recommends {manager} rpm createrepo-c", root=True)
    for name, relation in RPMS.items():
        spec = f"Name: {name}\nVersion: 1\nRelease: 1\nSummary: -\nLicense: -\nBuildArch: noarch\n{relation}\n"
        node.write(f"/srv/{name}.spec", f"{spec}%description\n%files\n", root=True)
    node.run("rpmbuild -bb --define '_rpmdir /srv/rpms' /srv/*.spec && createrepo_c /srv/rpms", root=True)
    for folder in ("/etc/yum.repos.d", "/etc/zypp/repos.d"):
        node.write(f"{folder}/test.repo", REPOSITORY_FILE, root=True)
    node.run("rm -f /etc/os-release /usr/bin/zip", root=True)
    node.write("/etc/os-release", f"ID={system}\n", root=True)
    # Asked for an obsolete package, dnf would install its successor.
    node.run(f"{manager} {'-y --setopt=obsoletes=0' if manager == 'dnf' else '-n'} install old-zip", root=True)
    task = {"tffleet.tensorflow.packages": {"names": "{{ item }}"}, "become": True, "failed_when": False}
    store, kept = keep(controller, "r.results")

    play(controller, [{**task, "loop": [["git", "hdf5"], ["rsync"], ["zip"], ["make"]], "register": "r"}, store])

    harmless, driver, removal, absent = json.loads(kept.read_text())
    assert (harmless["installed"], harmless["notes"]) == (["git-core"], ["No repository of this host offers hdf5."])
    assert "would change the GPU driver's nvidia-driver-libs" in driver["msg"]
    assert "would remove old-zip" in removal["msg"]
    assert "cannot install make" in absent["msg"]
