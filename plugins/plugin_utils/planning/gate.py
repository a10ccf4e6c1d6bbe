"""The second gate holds an order against its checkout before the builder fetches its tools or compiles."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TypedDict

from ...module_utils.errors import FleetError
from ...module_utils.records.job import JOB_FORMAT, Companions, Job
from ...module_utils.records.needs import Needs, PythonNeed, Toolchain
from ...module_utils.records.source import Checkout
from ..cuda.choice import cuda_to_provide, extras_for
from ..instructions.checks import python_packages_for
from ..instructions.companions import io_options
from ..instructions.compose import Instructions, instructions_for
from ..instructions.context import Tools
from ..preflight.target import target_problems
from ..problems import Problem, refuse
from ..recipe.compiler import best_compiler, compiler_problems, spare_of
from ..recipe.model import Recipe
from ..release import table
from ..release.checkout import release_of, stated_bazel
from ..release.known import Release, release_for
from ..release.requirements import bounded, build_requirements
from ..versions import canonical_ref, number_of, parts_of, series_of, within
from .plan import Order

_PYTHON_ANSWERS = ("PYTHON_BIN_PATH", "PYTHON_LIB_PATH")


class Prepared(TypedDict):
    """This is what the role `dependencies` has made ready. If `packages` is empty, the other fields are None."""

    packages: list[str]
    checkout: Checkout
    toolchain: Toolchain


def needs_of(order: Order, checkout: Checkout | None, io: Checkout | None = None) -> Needs:
    """Return the tools to provision. In check mode there may be no checkout yet, and then the table answers.

    With `io`, they are for that checkout of TensorFlow I/O, which needs the same tools but its own Bazel.
    """
    instructions = _checked_instructions(order, checkout, None)
    context, fixes = instructions.context, instructions.fixes
    settings, release, tools = context.settings, context.release, context.tools
    requirements, bare = build_requirements(release, settings.package, tools.python["version"], context.recipe.cpu)
    requirements += python_packages_for(settings.system_libs)
    return Needs(
        python=tools.python,
        compiler=tools.compiler,
        cuda=context.cuda,
        bazel=(_bazel_of(io) if io else None) or instructions.bazel,
        requirements=bounded(list(dict.fromkeys(requirements)), settings.constraints),
        bare_requirements=bare,
        sysroot=next((fix.sysroot for fix in fixes if fix.sysroot), None),
        headers=instructions.headers,
        system_libraries=bool(settings.system_libs),
        lld=any(fix.lld for fix in fixes),
        default_compiler=order.get("default_compiler", False),
        cuda_extras=extras_for(release) if context.cuda else [],
        cuda_merged=release.hermetic_cuda,
    )


def job_of(order: Order, checkout: Checkout, toolchain: Toolchain, io: Prepared | None = None) -> Job:
    """Return all that the builder needs to turn the checkout into a wheel with the tools that it now has."""
    recipe, instructions = Recipe.from_json(order["recipe"]), _checked_instructions(order, checkout, toolchain)
    settings, release = recipe.settings, instructions.context.release
    companions = None
    if io and io["packages"]:
        companions = Companions(
            packages=io["packages"],
            origin=io["checkout"]["origin"],
            toolchain=io["toolchain"],
            bazel_flags=io_options(settings, instructions.cpu_flags or ()),
        )
    return Job(
        format=JOB_FORMAT,
        id=order["id"],
        home=order["home"],
        builder=order["builder"],
        recipe=recipe.inputs,
        package=settings.package,
        version=str(release.number or release.version),
        origin=checkout["origin"],
        toolchain=toolchain,
        configure_env=instructions.configure_env,
        bazel_flags=instructions.bazel_flags,
        targets=instructions.targets,
        packaging=instructions.packaging,
        constraints=instructions.constraints,
        companions=companions,
        distdir=order.get("distdir", []),
        repositories=settings.repositories,
        tests=list(settings.tests),
        system_libs=list(settings.system_libs),
        notes={
            "constraints": list(settings.constraints),
            "fixes": [{"name": fix.name, "source": fix.source} for fix in instructions.fixes],
        },
        cpu_flags=instructions.cpu_flags or [],
    )


def _checked_instructions(order: Order, checkout: Checkout | None, toolchain: Toolchain | None) -> Instructions:
    """Return the instructions for an order as far as its checkout and tools are known, or raise all their errors."""
    recipe = Recipe.from_json(order["recipe"])
    settings = recipe.settings
    release = release_of(settings, checkout["files"]) if checkout else release_for(settings)
    if toolchain:
        tools = Tools.supplied(toolchain)
        problems = list(_python_problems(order["python"], tools.python))
        # The build's environment was made from the interpreter that the user named, and takes its place.
        answers = {name: value for name, value in settings.configure_env.items() if name not in _PYTHON_ANSWERS}
        recipe = replace(recipe, settings=replace(settings, configure_env=answers))
    else:
        tools, problems = _ordered_tools(order, recipe, release)
    instructions = instructions_for(recipe, release, tools)
    refuse([*_version_problems(settings.version, release), *instructions.problems, *problems], settings.skip_checks)
    return instructions


def _ordered_tools(order: Order, recipe: Recipe, release: Release) -> tuple[Tools, list[Problem]]:
    """Return the plan's tools. If the checkout is not the release that was planned, choose and check again."""
    settings, planned = recipe.settings, release_for(recipe.settings)
    python = order["python"].copy()
    python["path"] = settings.configure_env.get("PYTHON_BIN_PATH") or python["path"]
    compiler, facts, problems = order["compiler"], order.get("compiler_facts"), []
    if planned.version != release.version or (planned.is_nameless and not release.assumed):
        recipe = replace(recipe, cuda=cuda_to_provide(recipe.cuda, release))
        if not (settings.compiler or "target" in compiler):
            compiler = best_compiler(recipe, release, facts) or compiler
        problems = [*target_problems(recipe, release, None), *compiler_problems(recipe, release, compiler)]
    return Tools(python, compiler, spare_of(compiler, facts)), problems


def _bazel_of(io: Checkout) -> str | None:
    try:
        return stated_bazel(io["files"]).exact
    except FleetError as error:
        remedy = "Set tf_io_version or tf_io_source to a tree that names one."
        raise FleetError(error.cause, f"TensorFlow I/O: {error.message}", remedy) from error


def _version_problems(ref: str | None, release: Release) -> Iterator[Problem]:
    if ref is None or release.number is None or canonical_ref(ref) in table.MISPLACED_TAGS:
        return
    # A suffix is not compared: from 2.20 the tree holds none, and a final release may be tagged on its last candidate.
    named = number_of(ref) or series_of(ref)
    if named and not within(release.number, ".".join(map(str, parts_of(named)))):
        yield Problem(
            "error",
            "bad-setting",
            f"tf_version is {ref}, but the source says that it is TensorFlow {release.number}.",
            f"Set tf_version to '{release.number}', or point tf_source at the right source.",
        )


def _python_problems(wanted: PythonNeed, found: PythonNeed) -> Iterator[Problem]:
    if wanted["version"] not in (None, found["version"]):
        yield Problem(
            "error",
            "wheel-not-supported",
            f"The wheel is for Python {wanted['version']}, but the build would use Python {found['version']}.",
            "Make tf_python and PYTHON_BIN_PATH in tf_configure_env name the same version.",
        )
