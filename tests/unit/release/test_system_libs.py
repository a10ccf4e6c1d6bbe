"""Python packages in tf_system_libs, where Bazel brings its own Python."""

import pytest

VALID = {
    "third_party/systemlibs/syslibs_configure.bzl": 'VALID_LIBS = ["curl", "cython", "six_archive", "wrapt"]',
}


@pytest.mark.parametrize(
    ("version", "settings", "said"),
    [
        ("2.14.1", {"system_libs": "wrapt, curl, cython, six_archive"}, "tf_system_libs names six_archive, wrapt, but"),
        ("2.20.0", {"system_libs": "absl_py"}, "tf_system_libs names absl_py, but"),
        ("2.14.1", {"system_libs": "flatbuffers"}, "tf_system_libs names flatbuffers, but"),
        ("r2.14", {"configure_env": {"TF_SYSTEM_LIBS": "curl, gast_archive"}}, "tf_configure_env names gast_archive,"),
    ],
)
def test_the_plan_refuses_a_package_that_bazels_python_cannot_import(ask, version, settings, said):
    (error,) = ask(version, **settings).errors
    assert error.cause == "python-dependency"
    assert said in error.message


@pytest.mark.parametrize(
    ("version", "settings"),
    [
        ("2.13.1", {"system_libs": "six_archive, flatbuffers"}),
        ("2.14.1", {"system_libs": "curl, cython"}),
        ("2.14.1", {"system_libs": "six_archive, flatbuffers", "package": "tflite_runtime"}),
    ],
)
def test_what_bazels_python_does_not_import_is_accepted(ask, version, settings):
    assert ask(version, **settings).errors == []


def test_the_checkout_decides_for_a_commit(ask, checkout):
    asked = ask("0123abcd", system_libs="six_archive, cython", compiler="gcc-11")
    assert asked.errors == []
    assert any("names six_archive, but the newest" in warning.message for warning in asked.warnings)

    assert {"six", "cython<3"} <= set(asked.needs(checkout("2.8.0", VALID))["requirements"])
    with pytest.raises(Exception, match=r"names six_archive, but TensorFlow 2\.14\.1 builds with Bazel's own Python"):
        asked.needs(checkout("2.14.1", VALID))
