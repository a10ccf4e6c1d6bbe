"""Makes pip resolve against what Python will import.

In a user's venv, what TensorFlow itself needs is fixed. In the environment the generation comes first on the path, so
all of it is. pip gets these as constraints. They go on its command line: a pip.conf would serve only venvs, and a
user's own constraints replace it.
"""

# ruff: noqa: ANN001, ANN201, ANN202
import atexit
import io
import logging
import os
import re
import shutil
import site
import sys
import tempfile

from .distributions import family_of, lines_of, metadata_in, name_in, needs_of, versions_in

MYPY = False
if MYPY:
    from typing import Dict, List, Optional, Set, Tuple  # noqa: F401

_COMMANDS = ("install", "check", "uninstall", "download", "wheel", "show", "help", "config", "index", "search", "cache")
_IN_A_VENV = (
    "This host's TensorFlow itself needs %s, and might not work otherwise. Choose a version of your package that fits,"
    " which pip does if you name none, or ask an admin for another wheel."
)
_IN_THE_ENVIRONMENT = (
    "This host's TensorFlow wheel has %s, and the environment imports no other. To have another version, make a venv"
    " with `tffleet-venv FOLDER`."
)
_ELSEWHERE = re.compile(r"-[UIqv]*t|--(target|prefix|root)(=|$)")


def guard(folder):
    # type: (str) -> None
    """Call when pip is being imported, before it reads its arguments. `folder` is the generation's site-packages."""
    words = sys.argv[1:]
    command = next((word for word in words if word in _COMMANDS), None)
    is_pip = re.search(r"(^|/)pip[\d.]*(/__main__\.pyc?)?$", sys.argv[0])
    if not is_pip or command not in ("install", "check") or _is_for_another_place(words):
        return
    scratch = tempfile.mkdtemp(prefix="tffleet-pip-")
    atexit.register(shutil.rmtree, scratch, True)
    versions, in_venv = versions_in(folder), hasattr(sys, "tffleet_venv")
    needs = needs_of(folder) if in_venv else dict.fromkeys(versions)
    exact = {name: versions[name] for name in needs if needs[name] is None}
    if command == "install":
        atexit.register(_report, folder, exact, _rivals(folder, exact))
    if "--no-deps" in words:  # the user takes over from the resolver
        return
    exact = dict(exact, **_alias(folder, scratch))
    if command == "install":
        constraints = _constraints(exact, needs)
        _write(os.path.join(scratch, "tensorflow-build.txt"), constraints)
        sys.argv.insert(sys.argv.index("install") + 1, "--constraint=" + os.path.join(scratch, "tensorflow-build.txt"))
        refusal = _Refusal()
        logging.getLogger("pip._internal").addHandler(refusal)
        atexit.register(refusal.explain, _IN_A_VENV if in_venv else _IN_THE_ENVIRONMENT, constraints)


class _Refusal(logging.Handler):
    """Reads pip's messages. pip blames "the user" for a constraint, so the last word says whose it is."""

    text = ""

    def emit(self, record):
        # type: (logging.LogRecord) -> None
        if re.search("ResolutionImpossible|The conflict is caused", record.getMessage()):
            self.text += record.getMessage()

    def explain(self, advice, constraints):
        # type: (str, List[str]) -> None
        blamed = [name_in(text) for text in re.findall(r"\(constraint\) (\S+)", self.text)]
        named = [re.sub("(.*)<0$", r"no separate \1", line) for line in constraints if name_in(line) in blamed]
        if named or self.text.startswith("ResolutionImpossible"):  # a quiet pip gives no causes
            _say(advice % (" and ".join(sorted(set(named))) or "certain versions of some packages"))


def _constraints(exact, needs):
    # type: (Dict[str, str], Dict[str, Optional[List[str]]]) -> List[str]
    banned = {other for name in exact for other in family_of(name)} - set(exact)
    lines = ["%s==%s" % item for item in sorted(exact.items())] + ["%s<0" % name for name in sorted(banned)]
    return lines + [bound for name in sorted(needs) for bound in needs[name] or () if "@" not in bound]


def _is_for_another_place(words):
    # type: (List[str]) -> bool
    # With --python, pip starts itself again in that interpreter, with the same arguments.
    hands_over = "_PIP_RUNNING_IN_SUBPROCESS" not in os.environ and "--python" in [word.split("=")[0] for word in words]
    by_variable = any(os.environ.get("PIP_" + name) for name in ("TARGET", "PREFIX", "ROOT"))
    return hands_over or by_variable or any(_ELSEWHERE.match(word) for word in words)


def _alias(folder, scratch):
    # type: (str, str) -> Dict[str, str]
    """Let a generation called tensorflow-cpu meet a requirement of tensorflow, for this run of pip."""
    paths, versions = metadata_in(folder), versions_in(folder)
    for name in paths:
        for usual in set(family_of(name)[:1]) - set(paths):
            alias = os.path.join(scratch, "%s-%s.dist-info" % (usual.replace("-", "_"), versions[name]))
            os.mkdir(alias)
            lines = lines_of(os.path.join(paths[name], "METADATA"))
            _write(os.path.join(alias, "METADATA"), [re.sub(r"^Name: .*", "Name: " + usual, line) for line in lines])
            _write(os.path.join(alias, "RECORD"), [])
            sys.path.append(scratch)
            return {usual: versions[name]}
    return {}


def _rivals(folder, versions):
    # type: (str, Dict[str, str]) -> Set[Tuple[str, str, str, str]]
    """Return other copies of the generation's packages, each as its folder, name, version, and our name for it."""
    return {
        (place, name, version, own)
        for place in set(sys.path + [site.USER_SITE or ""]) - {folder, ""}  # noqa: RUF005
        if os.access(place, os.R_OK) and "tffleet-pip-" not in place
        for name, version in versions_in(place).items()
        for own in set(family_of(name) or [name]) & set(versions)
        if family_of(name) or version != versions[own]
    }


def _report(folder, versions, before):
    # type: (str, Dict[str, str], Set[Tuple[str, str, str, str]]) -> None
    for place, name, version, own in sorted(_rivals(folder, versions) - before):
        hidden = place in sys.path[sys.path.index(folder) :] or place.startswith(vars(sys).get("tffleet_venv", "-"))
        effect = "will not be imported, as it lies behind" if hidden else "may hide"
        _say(
            "WARNING: %s %s %s the %s %s of this host's TensorFlow wheel. Remove it with: TFFLEET_BYPASS=1 %s -m pip"
            " uninstall %s" % (name, version, effect, own, versions[own], sys.executable, name)
        )


def _write(path, lines):
    # type: (str, List[str]) -> None
    with io.open(path, "wb") as file:
        file.write("\n".join(lines).encode("utf-8"))


def _say(text):
    # type: (str) -> None
    sys.stderr.write("tffleet: %s\n" % text)
