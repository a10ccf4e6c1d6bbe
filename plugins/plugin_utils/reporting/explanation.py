"""Explains where one host's values come from, and which commands one would type to build its wheels by hand."""

import json
import shlex
from collections.abc import Iterator
from typing import Any

from ...module_utils.errors import FleetError
from ...module_utils.redaction import public
from ..planning.builds import source_kind
from ..planning.plan import Plan, PlannedBuild
from ..planning.survey import Survey
from ..recipe.model import faults_of
from ..settings.model import DECLARATIONS

_PACKAGING_SCRIPT = "//tensorflow/tools/pip_package:build_pip_package"


def explain_host(host: str, survey: Survey, plan: Plan) -> dict[str, Any]:
    if host not in survey.hosts:
        message = f"--explain: {host} is not among the hosts in the inventory and the limit."
        raise FleetError("bad-setting", message, f"Name one of them, such as {survey.hosts[0]}.")
    builds = [build for build in plan.builds if host in build.hosts]
    return {
        "host": host,
        "values": [*_settings(host, survey), *(row for build in builds for row in _resolved(build))],
        "builds": [
            {key: getattr(build, key) for key in ("id", "builder", "reason", "fixes")}
            | {"commands": commands_for(build)}
            for build in builds
        ],
        "problems": [vars(problem) for problem in plan.problems if problem.host == host],
    }


def _settings(host: str, survey: Survey) -> Iterator[dict[str, str]]:
    own = survey.settings[host]
    for environment, settings in own.environments.items():
        for key, about in DECLARATIONS.items():
            name, value = f"tf_{key}", getattr(settings, key)
            overridden = value != getattr(own.base, key)
            origin = own.origins.get("tf_environments" if overridden else name)
            if origin:
                shown = "(secret)" if about.secret else "auto" if value is None else value
                yield _row(environment, name, shown, origin)


def _resolved(build: PlannedBuild) -> Iterator[dict[str, str]]:
    probe = "no facts yet" if build.provisional else "the probe"
    label = f"build {build.id[:8]}"
    yield _row(label, "Python", build.recipe["python"], f"tf_python, and {probe}")
    yield _row(label, "CPU", build.cpu, f"tf_cpu if set, else {probe}")
    yield _row(label, "libc", build.recipe["libc"], probe)
    if "cuda" in build.recipe:
        yield _row(label, "CUDA", build.recipe["cuda"], f"the tf_cuda settings, and {probe}")
    yield _row(label, "compiler", build.compiler, f"tf_compiler if set, else the release's limits, and {probe}")
    yield _row(label, "Bazel", build.bazel, "tf_bazel_version" if "bazel_version" in build.recipe else "the release")


def _row(environment: str, name: str, value: object, origin: str) -> dict[str, str]:
    value = public(value)
    text = value if isinstance(value, str) else "unknown" if value is None else json.dumps(value, ensure_ascii=False)
    return {"environment": environment, "name": name, "value": text, "origin": origin}


def commands_for(build: PlannedBuild) -> list[str]:
    answers = [f"{name}={shlex.quote(value)} \\" for name, value in build.configure_env.items()]
    lines = [*_checkout(build.recipe), f"# with Bazel {build.bazel} and {build.compiler}:", *answers, "./configure"]
    lines.append(shlex.join(build.command))
    if _PACKAGING_SCRIPT in build.command:
        lines += ["bazel-bin/tensorflow/tools/pip_package/build_pip_package ../wheel", "pip install -I ../wheel/*.whl"]
    elif build.package == "tensorflow":
        lines.append("pip install -I bazel-bin/tensorflow/tools/pip_package/wheel_house/*.whl")
    else:
        lines.append("# then package the library as tensorflow/lite/tools/pip_package does")
    return lines


def _checkout(recipe: dict[str, Any]) -> list[str]:
    source, kind = recipe["source"], source_kind(recipe["source"])
    if kind == "git":
        ref = recipe["ref"]
        lines = [shlex.join(["git", "clone", "--", source, "tensorflow"]), "cd tensorflow", f"git checkout {_tag(ref)}"]
    elif kind == "archive":
        lines = [f"# unpack {shlex.quote(source)} and enter it"]
    else:
        lines = ["apt-get source tensorflow  # its WORKSPACE is replaced: see docs/sources.md", "cd tensorflow-*/"]
    mends = [f"# edit {edit['file']}: {row.fix.name}" for row in faults_of(recipe) for edit in row.fix.edits]
    return lines + ["# apply tf_patches"] * ("patches" in recipe) + mends


def _tag(ref: str) -> str:
    return shlex.quote("v" + ref.replace("rc", "-rc") if ref[:1].isdigit() and "." in ref else ref)
