import os
import pickle
import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.tffleet.tensorflow.plugins.module_utils.errors import FleetError
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.settings.model import Settings
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.settings.parse import (
    DECLARED,
    parse_settings,
    read_environments,
)


def held(name, value):
    return getattr(parse_settings({f"tf_{name}": value}), name)


def refusal(**values):
    with pytest.raises(FleetError) as caught:
        parse_settings(values)
    assert caught.value.cause == "bad-setting"
    return caught.value


@pytest.mark.parametrize(
    ("name", "typed", "expected"),
    [
        ("mkl", "Yes", True),
        ("mkl", "No", False),
        ("mkl", "false", False),
        ("xla", "auto", None),
        ("cuda", True, "auto"),
        ("cuda", "auto", "auto"),
        ("cuda", "No", None),
        ("cuda", 10.1, "10.1"),
        ("cuda", 11, "11"),
        ("version", 2.8, "2.8"),
        ("version", "2.20", "2.20"),
        ("version", "\u201c2.8.0\u201d", "2.8.0"),
        ("version", "fix/$(it)'s", "fix/$(it)'s"),
        ("python", 3.6, ("3.6",)),
        ("python", "3.9, 3.10", ("3.9", "3.10")),
        ("python", "[3.9, 3.10]", ("3.9", "3.10")),
        ("python", "/opt/my python/bin/python", ("/opt/my python/bin/python",)),
        ("cuda_capabilities", [6.1, 7.0], ("6.1", "7.0")),
        ("cuda_capabilities", "auto", ()),
        ("cpu", " Ivy\xa0Bridge ", "Ivy Bridge"),
        ("package", "TFLite-Runtime", "tflite_runtime"),
        ("install", "None", "none"),
        ("max_memory", "1.5 GB", 1536),
        ("max_memory", "8_000", 8000),
        ("max_jobs", "4", 4),
        ("copts", "-O3 '-DNAME=a b'", ("-O3", "-DNAME=a b")),
        ("copts", "-O3, -fPIC,-g", ("-O3", "-fPIC", "-g")),
        ("copts", "-O3,-Wl,-z,relro", ("-O3", "-Wl,-z,relro")),
        ("bazel_flags", "--config=a,--linkopt=-Wl,--as-needed", ("--config=a", "--linkopt=-Wl,--as-needed")),
        ("bazel_flags", "--build_tag_filters=-gpu,-no_oss", ("--build_tag_filters=-gpu,-no_oss",)),
        ("constraints", "numpy >= 1.20, <1.24, protobuf<4 six", ("numpy >= 1.20, <1.24", "protobuf<4", "six")),
        ("configure_env", {"A": True, "B": 7.5}, {"A": "1", "B": "7.5"}),
        ("configure_env", "A=6.1,7.0,B='x y'", {"A": "6.1,7.0", "B": "x y"}),
        ("source", "git@example.org:lab/tf.git", "git@example.org:lab/tf.git"),
        ("source", "Debian", "debian"),
        ("build_hours", " 12:00-13:00, 19:00-07:00", "12:00-13:00, 19:00-07:00"),
        ("wheel", "tensorflow-cpu==2.15.1", "tensorflow-cpu==2.15.1"),
        ("wheelhouse", "store:wheels", "store:wheels"),
    ],
)
def test_a_value_is_read_as_people_type_it(name, typed, expected):
    assert held(name, typed) == expected


@pytest.mark.parametrize(
    ("name", "typed", "cause"),
    [
        ("version", 2.2, "both 2.2 and 2.20"),
        ("python", ["3.9", 3.1], "both 3.1 and 3.10"),
        ("configure_env", {"TF_PYTHON_VERSION": 3.1}, "both 3.1 and 3.10"),
        ("version", 42798, "commit"),
        ("patches", [1.234e59], "commit"),
        ("version", "--upload-pack=x", "option"),
        ("source", "-x", "option"),
        ("source", "a\nb", "U+000A"),
        ("version", "2.8.0\x1b", "U+001B"),
        ("version", "a..b", "git"),
        ("version", True, "text"),
        ("mkl", "maybe", "neither true nor false"),
        ("cuda", "10,1", "version"),
        ("max_jobs", -1, "whole number"),
        ("max_memory", "8.000", "size"),
        ("build_hours", "nights", "not a span"),
        ("build_hours", "19:00-25:00", "24:00"),
        ("build_hours", 1140, "not a span"),
        ("install", "vnev", "Did you mean venv?"),
        ("install", None, "none or the default"),
        ("python", [], "names nothing"),
        ("copts", "-DA='b", "quote"),
        ("configure_env", {"A B": "1"}, "mapping"),
        ("constraints", "numpy<<1", "pip requirement"),
    ],
)
def test_a_bad_value_is_refused_with_its_setting_and_cause(name, typed, cause):
    error = refusal(**{f"tf_{name}": typed})
    assert error.message.startswith(f"tf_{name} is ")
    assert cause in str(error)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("tf_verison", "tf_version"),
        ("tf_cuda_version", "tf_cuda"),
        ("tf_python_version", "tf_python"),
        ("tf_cuda_path", "tf_cuda_paths"),
        ("tf_cuda_capability", "tf_cuda_capabilities"),
        ("tf_enviroments", "tf_environments"),
        ("TF_MKL", "tf_mkl"),
        ("tf-mkl", "tf_mkl"),
    ],
)
def test_an_unknown_name_suggests_the_nearest(typed, meant):
    assert f"Did you mean {meant}?" in refusal(**{typed: "1"}).remedy


def test_other_variables_are_not_settings():
    assert parse_settings({"ansible_host": "x", "TF_NEED_CUDA": 1, "tffleet_purpose": "plan"}) == Settings()


def test_one_error_names_every_bad_setting():
    message = refusal(tf_mkl="maybe", tf_nmua=True, tf_max_jobs="many").message
    assert all(name in message for name in ("tf_mkl", "tf_nmua", "tf_max_jobs"))


def test_a_refusal_shows_no_secret():
    error = refusal(tf_remote_cache_credential="me:hunter2\0", tf_source="https://me:hunter2@example.org/\0")
    assert "hunter2" not in str(error)


def test_relative_paths_start_at_the_current_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert held("patches", "fix é.patch, 0123abc") == (str(tmp_path / "fix é.patch"), "0123abc")
    assert held("wheel", "a.whl") == str(tmp_path / "a.whl")
    assert held("verify_script", "~/check.py") == os.path.expanduser("~/check.py")


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        ({"../up": {}}, "folder"),
        ({"a": {"tf_home": "/x"}}, "belongs to the whole host"),
        ({"a": {"tf_environments": {}}}, "belongs to the whole host"),
        ({"a": {"tf_mlk": True}}, "tf_mkl"),
        ({"a": "gpu"}, "not a mapping"),
        ({False: {}}, "not read as text"),
        ([{"name": "a"}, {"name": "a"}], "twice"),
        ([{"tf_mkl": True}], "no name"),
        (3, "neither"),
    ],
)
def test_bad_environments_are_refused(value, cause):
    (problem,) = read_environments(value, None).problems
    assert problem.severity == "error"
    assert cause in str(problem)


scalars = st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.text("[]{},=:'\" ~-a1.\n")
anything = st.recursive(scalars, lambda inner: st.lists(inner) | st.dictionaries(scalars, inner), max_leaves=4)
word = st.text(st.characters(categories=("L", "N", "P", "S"), max_codepoint=0x1FFF), min_size=1)


@given(anything)
def test_any_value_of_any_setting_is_refused_by_name_or_held_as_plain_data(value):
    for name, declaration in DECLARED.items():
        try:
            settings = parse_settings({name: value})
        except FleetError as error:
            assert name in error.message
            continue
        assert pickle.loads(pickle.dumps(settings)) == settings
        if value is not None and not declaration.secret:
            assert Settings.from_json(settings.to_json()) == settings


@given(anything)
def test_any_value_of_environments_gives_a_problem_or_names_that_are_safe_as_folders(value):
    reading = read_environments(value, None)
    assert not reading.good or all(name == os.path.basename(name) and name[0] not in ".-" for name in reading.value)


@given(st.lists(word.map(lambda text: f"/{text.replace(',', '')}"), min_size=1), st.sampled_from([",", ", ", " ,\n"]))
def test_comma_separated_text_equals_the_list(paths, separator):
    assert held("cuda_paths", separator.join(paths)) == held("cuda_paths", paths) == tuple(dict.fromkeys(paths))


@given(st.lists(word | st.just("$(a b)"), min_size=1))
def test_a_command_survives_shell_quoting(command):
    assert held("on_finish", shlex.join(["run", *command])) == ("run", *command)


@given(st.integers(1, 12), st.integers(0, 30), st.sampled_from(["version", "cudnn", "nccl", "bazel_version"]))
def test_a_quoted_version_is_kept_to_the_letter(major, minor, name):
    assert held(name, f"{major}.{minor}") == f"{major}.{minor}"


@given(st.sampled_from(["true", "yes", "on", "false", "no", "off"]), st.randoms())
def test_truth_ignores_case(word, random):
    typed = "".join(random.choice([letter, letter.upper()]) for letter in word)
    assert held("mkl", typed) is (word in ("true", "yes", "on"))
