import pytest

from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.internals.failures import interpreter_failure

NEW = "Ansible requires Python 3.9 or newer on the target. Current version: 3.8.10 (default) [GCC 9.4.0]"
OLD = "ansible-core requires a minimum of Python version 3.8. Current version: 3.7.3 (default)"
OLDEST = "ansible-core requires a minimum of Python2 version 2.7 or Python3 version 3.6. Current version: 3.5.2"
UNREAD = "Module result deserialization failed: No start of json char found"
SYNTAX = "SyntaxError: future feature annotations is not defined"
SHIM = "pyenv: python3.13: command not found\n\nThe `python3.13' command exists in these Python versions:\n  3.13.1"


@pytest.mark.parametrize(
    ("ansible", "message", "output", "says", "advises", "not_advised"),
    [
        ("2.21.1", NEW, "", "is 3.8, and ansible-core 2.21 needs 3.9", "[old-hosts]", None),
        ("2.19.3", OLD, "", "is 3.7, and ansible-core 2.19 needs 3.8", "[old-hosts]", None),
        ("2.19.3", UNREAD, SYNTAX, "too old", "[old-hosts]", None),
        ("2.16.14", OLDEST, "", "is 3.5, and ansible-core 2.16 needs 3.6", "second Python", "[old-hosts]"),
        ("2.16.14", "MODULE FAILURE", "SyntaxError: invalid syntax", "too old", "second Python", "[old-hosts]"),
        ("2.19.3", UNREAD, SHIM, "shim", "/usr/bin/python3", "[old-hosts]"),
        ("2.19.3", UNREAD, "No version is set for command python3.12", "shim", "/usr/bin/python3", None),
        ("2.19.3", "The module interpreter '/opt/python3' was not found.", "", "no /opt/python3 ", "Install", None),
        (
            "2.16.14",
            "The module failed",
            "/bin/sh: 1: /usr/bin/python: not found",
            "no /usr/bin/python ",
            "Install",
            None,
        ),
    ],
)
def test_a_python_that_ansible_cannot_use_is_told_what_to_do(ansible, message, output, says, advises, not_advised):
    error = interpreter_failure(message, output, ansible)
    assert (error.cause, says in error.message, advises in error.remedy) == ("python-dependency", True, True)
    assert "ansible_python_interpreter" in error.remedy
    assert not not_advised or not_advised not in error.remedy


@pytest.mark.parametrize("message", ["Permission denied", "/opt/env/bin/python: No such file or directory"])
def test_a_failure_of_a_module_that_ran_is_left_alone(message):
    assert interpreter_failure(message, "") is None
