import pytest
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.tffleet.tensorflow.plugins.module_utils.errors import FleetError
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.cuda.table import CUDAS
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.recipe.python import python_for, python_on_builder
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.release.table import ROWS
from tests.support.facts import compiler, gpu, host_facts, library, python
from tests.support.preflight import judged

PROVISIONED = "/opt/tffleet/tools"


@pytest.mark.parametrize(
    ("request_", "version", "abi", "path"),
    [
        ("3.6", "3.6", "cp36m", None),
        ("3.10.4", "3.10", "cp310", None),
        ("python2", "2.7", "cp27mu", None),
        ("python36", "3.6", "cp36m", None),
        ("/usr/bin/python3.8", "3.8", "cp38", "/usr/bin/python3.8"),
        ("/usr/bin/python3", None, None, "/usr/bin/python3"),
        ("python3", None, None, None),
    ],
)
def test_without_facts_a_python_is_what_its_name_shows(request_, version, abi, path):
    assert python_for(request_, None) == {"version": version, "abi": abi, "path": path}


@pytest.mark.parametrize("version", ["2.7.18", "3.6.15", "3.8.20", "3.12.1"])
def test_provisioning_a_python_changes_only_its_path(version):
    wanted, made = version.rpartition(".")[0], python(version, f"{PROVISIONED}/python/bin/python")
    before = python_for(wanted, host_facts(named_pythons={wanted: None}))
    assert before["path"] is None
    assert python_for(wanted, host_facts(named_pythons={wanted: made})) == {**before, "path": made["path"]}


def test_a_python_that_is_missing_and_tells_no_version_is_an_error():
    with pytest.raises(FleetError, match=r"/opt/env/bin/python\. The versions that it has: 3\.11"):
        python_for("/opt/env/bin/python", host_facts(named_pythons={"/opt/env/bin/python": None}))


def test_a_builder_uses_a_python_of_the_same_abi_that_has_headers():
    need = python_for("python3", host_facts(pythons=[python("3.9.2", "/opt/py/bin/python3")]))
    bare, whole = python("3.9.2", "/opt/py/bin/python3", headers=False), python("3.9.18", "/srv/bin/python3.9")
    assert python_on_builder(need, host_facts(pythons=[python(), bare, whole]))["path"] == whole["path"]
    assert python_on_builder(need, host_facts(pythons=[python(), bare])) == {**need, "path": None}


def versions(need):
    return need["version"], need["cudnn"]


@pytest.mark.parametrize(
    ("settings", "has", "expected"),
    [
        ({"version": "2.8.0", "cuda": True}, [], ("11.2", "8.1")),
        ({"version": "2.8.0", "cuda": True}, [("cuda", "11.5"), ("cudnn", "8.3.1")], ("11.5", "8.3")),
        ({"version": "2.8.0", "cuda": True}, [("cuda", "13.0"), ("cudnn", "9.13.0")], ("11.2", "8.1")),
        ({"version": "2.8.0", "cuda": "11"}, [("cuda", "10.1"), ("cuda", "11.4")], ("11.4", "8.9")),
        ({"version": "1.12.0", "cuda": "9"}, [], ("9.0", "7")),
        ({"version": "1.15.0", "cuda": "10.1", "cudnn": "7.4.2"}, [("cudnn", "7.6.5")], ("10.1", "7.4.2")),
        ({"version": "2.18.0", "cuda": True}, [("cuda", "12.2")], ("12.5", "9.3")),
        ({"version": "2.18.0", "cuda": True, "cuda_paths": "/usr/local/cuda"}, [("cuda", "12.2")], ("12.2", "9.3")),
    ],
)
def test_cuda_is_what_was_asked_else_what_the_host_has_and_the_release_accepts(settings, has, expected):
    assert versions(judged(host_facts(cuda=[library(*item) for item in has]), **settings).cuda) == expected


def test_tf_cuda_paths_outrank_the_usual_places():
    facts = host_facts(cuda=[library("cuda", "11.2"), library("cuda", "11.6", "/srv/cuda")])
    assert judged(facts, version="2.8.0", cuda=True, cuda_paths="/srv/cuda/").cuda["version"] == "11.6"


def test_cuda_is_hermetic_from_2_18_unless_its_paths_are_given():
    assert judged(None, version="2.18.0", cuda=True).cuda["hermetic"]
    assert not judged(None, version="2.18.0", cuda=True, cuda_paths="/opt/cuda").cuda["hermetic"]
    assert not judged(None, version="2.17.0", cuda=True).cuda["hermetic"]
    with pytest.raises(FleetError, match="tf_cuda_hermetic"):
        judged(None, version="2.17.0", cuda=True, cuda_hermetic=True)


libraries = st.builds(library, st.just("cuda"), st.sampled_from([row.version for row in CUDAS])) | st.builds(
    library, st.just("cudnn"), st.sampled_from(["6.0.21", "7.6.5", "8.0.5", "8.9.7", "9.3.0"]), headers=st.booleans()
)


@given(
    st.sampled_from([row.series for row in ROWS]),
    st.lists(libraries, max_size=3),
    st.sampled_from(["/usr", f"{PROVISIONED}/cuda/new"]),
)
def test_provisioning_cuda_never_changes_the_id(series, has, root):
    before = judged(host_facts(cuda=has), version=f"{series}.0", cuda=True)
    cuda, cudnn = versions(before.cuda)
    added = [library("cuda", cuda, root), library("cudnn", f"{cudnn}.6.5" if "." not in cudnn else f"{cudnn}.5", root)]
    assert judged(host_facts(cuda=[*added, *has]), version=f"{series}.0", cuda=True).recipe.id == before.recipe.id


def test_capabilities_are_those_of_the_hosts_gpus_in_one_order_and_spelling():
    facts = host_facts(gpus=[gpu("8.6"), gpu("6.1"), gpu("6.1"), gpu(None)])
    assert judged(facts, version="2.8.0", cuda=True).cuda["capabilities"] == ["6.1", "8.6"]
    given_ = ["sm_86", "compute_61", "7.5"]
    assert judged(None, version="2.8.0", cuda=True, cuda_capabilities=given_).cuda["capabilities"] == [
        "6.1",
        "7.5",
        "sm_86",
    ]
    assert judged(None, version="1.15.0", cuda=True, cuda_capabilities="sm_70").cuda["capabilities"] == ["7.0"]


@pytest.mark.parametrize("capability", ["6.4", "pascal", "6", "11.8"])
def test_a_capability_that_no_gpu_has_is_an_error(capability):
    with pytest.raises(FleetError, match="tf_cuda_capabilities"):
        judged(None, version="2.8.0", cuda=True, cuda_capabilities=[capability])


GCC_12 = compiler(path="/usr/bin/gcc")
LITE = {"source": "debian", "package": "tflite_runtime", "version": "2.14.1"}
CUDA_10 = {"version": "1.15.0", "cuda": "10.1"}


@pytest.mark.parametrize(
    ("settings", "has", "expected"),
    [
        (LITE, [GCC_12, compiler("16.0.6", "clang")], ("gcc", "12.2.0", "/usr/bin/gcc")),
        (LITE, [compiler("14.2.0")], ("gcc", "14.2.0", "/usr/bin/gcc-14")),
        ({"version": "1.15.0"}, [GCC_12, compiler("7.5.0")], ("gcc", "7.5.0", "/usr/bin/gcc-7")),
        ({"version": "1.15.0"}, [GCC_12], ("gcc", "7", None)),
        ({"version": "1.15.0", "system_libs": "curl"}, [GCC_12], ("gcc", "12.2.0", "/usr/bin/gcc")),
        ({"version": "2.6.0"}, [GCC_12], ("gcc", "12.2.0", "/usr/bin/gcc")),
        (CUDA_10, [GCC_12, compiler("5.5.0"), compiler("8.3.0")], ("gcc", "8.3.0", "/usr/bin/gcc-8")),
        (CUDA_10, [GCC_12, compiler("8.3.0", cxx=False)], ("gcc", "7", None)),
        ({"version": "1.4.0", "cuda": "9.0"}, [GCC_12], ("gcc", "6", None)),
        ({"version": "2.14.0"}, [compiler("14.2.0")], ("clang", "16", None)),
        ({"version": "2.18.0", "cuda": True}, [GCC_12], ("clang", "17", None)),
        ({"version": "2.5.0", "cuda": "11.2"}, [compiler("10.3.0")], ("gcc", "7", None)),
        ({**CUDA_10, "compiler": "/usr/bin/gcc-6"}, [GCC_12], ("gcc", "6", None)),
        ({**CUDA_10, "compiler": "gcc-8"}, [GCC_12, compiler("8.3.0")], ("gcc", "8.3.0", "/usr/bin/gcc-8")),
        ({"version": "2.16.1", "compiler": "clang"}, [GCC_12], ("clang", "17", None)),
        ({**CUDA_10, "compiler": "/usr/bin/gcc-6"}, None, ("gcc", "6", "/usr/bin/gcc-6")),
        (CUDA_10, None, ("gcc", "7.3.1", None)),
        ({"version": "1.15.0", "cuda": "9.0"}, None, ("gcc", "6", None)),
        ({"version": "2.17.0"}, None, ("clang", "17.0.6", None)),
        (LITE, None, ("gcc", "12.2", None)),
    ],
)
def test_the_compiler_is_the_named_one_the_default_another_or_one_to_provision(settings, has, expected):
    need = judged(has and host_facts(compilers=has), **settings).compiler
    assert (need["kind"], need["version"], need["path"]) == expected


def test_a_host_without_any_compiler_gets_its_distributions_and_needs_no_conda():
    verdict = judged(host_facts(compilers=[], missing_packages=["compiler"], conda=None), **LITE)
    assert (verdict.compiler, verdict.problems) == ({"kind": "gcc", "version": "12", "path": None}, [])


def test_a_compiler_that_is_missing_and_tells_no_version_is_an_error():
    with pytest.raises(FleetError, match="/opt/tools/bin/gcc"):
        judged(host_facts(), version="2.8.0", compiler="/opt/tools/bin/gcc")
