import pytest

from ansible_collections.tffleet.tensorflow.plugins.module_utils.errors import FleetError
from ansible_collections.tffleet.tensorflow.plugins.module_utils.process import Finished
from ansible_collections.tffleet.tensorflow.plugins.module_utils.provision import packages, system_install
from ansible_collections.tffleet.tensorflow.plugins.module_utils.provision.system_install import MANAGERS, Transaction
from tests.support.trees import plant

APT = """The following packages will be REMOVED:
  old-zip
Remv old-zip [1.0]
Inst libc6:amd64 [2.36-9] (2.36-9+deb12u10 Debian:12.11/stable [amd64]) []
Inst zip (3.0-13 Debian:12.11/stable [amd64])
Conf zip (3.0-13 Debian:12.11/stable [amd64])
"""
DNF = """Dependencies resolved.
================================================
 Package    Arch    Version   Repository   Size
================================================
Installing:
 zip        x86_64  3.0-33    baseos      263 k
     replacing  old-zip.x86_64 1.0-1
Upgrading:
 libc6
            x86_64  2.34-100  baseos      2.0 M
Skipping packages with broken dependencies:
 other      x86_64  1-1       baseos        1 k

Transaction Summary
================================================
Install  1 Package
"""
DNF5 = """Package          Arch   Version  Repository     Size
Removing:\x20\x20
 old-zip         x86_64 1.0-1    fedora      1.1 MiB
Upgrading:
 libc6           x86_64 2.41-5   updates     6.6 MiB
   replacing libc6 x86_64 2.41-1 fedora      6.6 MiB
Installing dependencies:\x20\x20
 zip             x86_64 3.0-43   fedora    698.5 KiB

Transaction Summary:
 Installing:         1 package
"""
ZYPPER = """Resolving package dependencies...

The following NEW package is going to be installed:
  zip

The following package is going to be REMOVED:
  old-zip

The following package is going to be upgraded:
  libc6

1 package to upgrade, 1 new, 1 to remove.
"""


@pytest.mark.parametrize(
    ("family", "status", "output"), [("debian", 0, APT), ("redhat", 1, DNF), ("redhat", 1, DNF5), ("suse", 0, ZYPPER)]
)
def test_a_simulation_is_read_as_what_comes_and_what_goes(family, status, output):
    added, removed = MANAGERS[family].read(Finished(status, output, ""))
    assert (sorted(added), removed) == (["libc6", "zip"], ["old-zip"])


@pytest.mark.parametrize("family", MANAGERS)
def test_a_simulation_that_fails_is_not_an_empty_one(family):
    assert MANAGERS[family].read(Finished(1, "No match for argument: zip\n", "")) is None


@pytest.mark.parametrize(
    "name",
    [
        "nvidia-driver-535",
        "nvidia-384",
        "libnvidia-compute-535",
        "libcuda1",
        "cuda-drivers-550",
        "nvidia-kernel-dkms",
        "akmod-nvidia",
        "kmod-nvidia-latest-dkms",
        "xorg-x11-drv-nvidia-cuda-libs",
        "nvidia-compute-G06",
        "nvidia-open",
    ],
)
def test_no_part_of_the_driver_is_installed(name):
    with pytest.raises(FleetError, match=f"GPU driver's {name}"):
        system_install.check_transaction(["cuda"], Transaction(["gcc", name], []))


def test_a_name_that_apt_takes_for_a_regular_expression_is_not_offered():
    output = "Note, selecting 'librust-onig-6-dev' for regex 'g++-6'\nInst librust-onig-6-dev (6.3.2-1)\n"
    assert MANAGERS["debian"].read(Finished(0, output, "")) is None


def test_the_toolkit_is_not_taken_for_the_driver():
    names = ["cuda-driver-dev-12-2", "cuda-nvml-dev-12-2", "nvidia-cuda-toolkit", "libcudart11.0", "libnvjitlink12"]
    names += ["libnvidia-ml-dev", "nvidia-opencl-dev", "nvidia-openjdk-8-jre"]  # Debian's toolkit brings these
    system_install.check_transaction(["cuda"], Transaction(names, []))
    with pytest.raises(FleetError, match="GPU driver's libnvidia-ml1"):
        system_install.check_transaction(["cuda"], Transaction([*names, "libnvidia-ml1"], []))


def test_certificates_are_found_under_the_only_name_that_fedora_44_has(tmp_path, monkeypatch):
    monkeypatch.setattr(packages, "matching", lambda _, pattern: list(tmp_path.glob(pattern)))
    assert "certificates" in packages.missing_packages([])
    plant(tmp_path, {"etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem": ""})
    assert "certificates" not in packages.missing_packages([])


@pytest.fixture
def apt(tmp_path, monkeypatch):
    """An apt-get that knows no g++-6, removes a package for zip, and logs what it installs."""
    script = f"""#!/bin/sh
case "$*" in
  *g++-6*) exit 100;;
  *--simulate*\\ zip*) echo 'Remv old-zip [1]';;
  *--simulate*) shift 5; printf 'Inst %s (1)\\n' "$@";;
  install*) echo "$@" > {tmp_path}/installed;;
esac"""
    plant(tmp_path, {"apt-get": script})
    monkeypatch.setattr(system_install, "system_program", lambda name: str(tmp_path / name))
    return tmp_path / "installed"


def test_a_versioned_tool_that_is_not_offered_does_not_stop_the_rest(apt):
    assert system_install.install_packages(["git", "gcc:6", "gcc:11"], "debian") == (["git", "g++-11"], ["gcc:6"])
    assert apt.read_text().endswith("--no-remove git g++-11\n")


def test_nothing_is_installed_if_a_package_would_go(apt):
    with pytest.raises(FleetError, match="would remove old-zip"):
        system_install.install_packages(["git", "zip"], "debian")
    assert not apt.exists()


def test_an_unknown_system_is_told_what_it_lacks():
    with pytest.raises(FleetError, match="lacks git"):
        system_install.install_packages(["git"], None)


@pytest.mark.parametrize("family", MANAGERS)
def test_every_package_has_a_name_in_every_family(family):
    names = [*packages.packages_for("tensorflow", "git"), *(f"{tool}:8.9:12.2" for tool in packages.VERSIONED)]
    assert all(choice for name in names for choice in packages.native_choices(name, family))


@pytest.mark.parametrize("name", ["emacs", "--purge", "gcc:9 vim", "vim:9"])
def test_only_tffleets_own_names_reach_a_package_manager(name):
    with pytest.raises(FleetError, match="knows no package"):
        packages.native_choices(name, "debian")


def test_lite_from_debian_asks_for_nothing_of_the_full_wheel():
    assert not {"hdf5", "rsync", "pkg-config", "git"} & set(packages.packages_for("tflite_runtime", "debian"))
    assert "git" in packages.packages_for("tflite_runtime", "debian", patched=True)


def test_only_the_distributions_python_gets_headers_from_a_package():
    bare = {"version": "3.11.2", "headers": False, "venv": False}
    assert {"python-headers", "python-venv"} <= set(packages.missing_packages([{**bare, "path": "/usr/bin/python3"}]))
    assert "python-headers" not in packages.missing_packages([{**bare, "path": "/opt/python/bin/python3"}])
