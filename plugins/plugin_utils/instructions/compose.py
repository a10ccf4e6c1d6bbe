"""Puts together how one recipe is built from one release: what to provision, and what to tell configure and Bazel."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ...module_utils.diagnosis.rows import Fix
from ...module_utils.errors import FleetError
from ...module_utils.records.facts import CudaLibrary
from ...module_utils.records.needs import CompilerNeed, CudaNeed, PythonNeed
from ...module_utils.records.source import Edit, Patch
from ..cpu.flags import flags_for
from ..cuda.choice import cuda_to_provide
from ..problems import Problem
from ..recipe.failures import known_fixes
from ..recipe.model import Recipe, faults_of
from ..release import table
from ..release.known import Release
from ..release.requirements import bounds_for
from ..release.table import UPSTREAM
from ..versions import parts_of, within
from .bazel import TARGETS, options_for, packaging_of
from .checks import problems_of
from .configure import answers_for
from .context import Context


@dataclass(frozen=True)
class Instructions:
    bazel: str
    configure_env: dict[str, str]
    cpu_flags: list[str] | None  # None while the CPU is unknown
    bazel_flags: list[str]  # with the CPU's flags, as --copt
    targets: list[str]
    packaging: str
    constraints: list[str]
    fixes: list[Fix]
    patches: list[Patch]  # those of the fixes, to apply before the user's
    problems: list[Problem]

    @property
    def edits(self) -> list[Edit]:
        return [edit for fix in self.fixes for edit in fix.edits]

    @property
    def command(self) -> list[str]:
        return ["bazel", "build", *self.bazel_flags, *self.targets]


def instructions_for(
    recipe: Recipe,
    release: Release,
    python: PythonNeed,
    compiler: CompilerNeed,
    cuda: CudaNeed | None,
    libraries: Sequence[CudaLibrary] = (),
    bazel: str | None = None,
) -> Instructions:
    """`libraries` and `bazel` are what the builder has, once it is provisioned."""
    settings = recipe.settings
    architecture = recipe.cpu.architecture if recipe.cpu else None
    context = Context(
        settings, release, architecture, python, compiler, cuda_to_provide(cuda, release), tuple(libraries)
    )
    fixes, problems = _usable_fixes(recipe, context)
    fixes += [fault.fix for fault in faults_of(recipe.inputs)]
    bazel = bazel or _bazel_for(context, fixes)
    try:
        cpu_flags = flags_for(recipe.cpu, compiler["kind"], compiler["version"]) if recipe.cpu else None
    except FleetError as error:
        cpu_flags = None
        problems.append(Problem.of(error))
    if cpu_flags is not None:
        cpu_flags += [flag for fix in fixes for flag in fix.cpu_flags]
    bounds = bounds_for(settings.package, str(release.number or release.version), python["version"], recipe.cpu)
    packaging = packaging_of(context)
    answers = answers_for(context, bazel)
    return Instructions(
        bazel=bazel,
        configure_env=answers,
        cpu_flags=cpu_flags,
        bazel_flags=options_for(context, cpu_flags or (), fixes, answers, bazel),
        targets=[TARGETS[packaging]],
        packaging=packaging,
        constraints=[*(bound.requirement for bound in bounds), *settings.constraints],
        fixes=[*fixes, *(Fix(f"Keep to {bound.requirement}", source=bound.source) for bound in bounds)],
        patches=[patch for fix in fixes for patch in _patches_of(fix)],
        problems=problems + problems_of(context, bazel, fixes),
    )


def _patches_of(fix: Fix) -> list[Patch]:
    picks = [Patch(name=fix.name, text=None, commit=commit) for commit in fix.commits]
    return [Patch(name=fix.name, text=fix.diff, commit=None), *picks] if fix.diff else picks


def _bazel_for(context: Context, fixes: Sequence[Fix]) -> str:
    fixed = [fix.bazel for fix in fixes if fix.bazel and context.release.accepts_bazel(fix.bazel)]
    return context.settings.bazel_version or (fixed[0] if fixed else context.release.bazel)


def _usable_fixes(recipe: Recipe, context: Context) -> tuple[list[Fix], list[Problem]]:
    """An archive has no commits to pick from, and a fork may lack them or have its own fix. Those are only told."""
    fixes, problems = [], []
    for fix in fixes_for(recipe, context):
        if any(_is_listed(commit, context.settings.patches) for commit in fix.commits):
            continue
        if fix.commits and not context.upstream:
            message = f"A known fix is applied only to upstream's git repository: {fix.name} ({fix.source})."
            remedy = f"If tf_source lacks it, add {' and '.join(fix.commits)} to tf_patches, as a commit or as a file."
            problems.append(Problem("warning", "untested-configuration", message, remedy))
        else:
            fixes.append(fix)
    return fixes, problems


def _is_listed(commit: str, patches: Sequence[str]) -> bool:
    return any(len(patch) >= 7 and commit.startswith(patch.lower()) for patch in patches)


def fixes_for(recipe: Recipe, context: Context) -> list[Fix]:
    # The builder knows the version of a Python that the recipe has only by its path.
    as_built = replace(recipe, python=context.python, cuda=context.cuda)
    return known_fixes(as_built, context.release, context.compiler) + _for_an_older_bazel(context)


def _for_an_older_bazel(context: Context) -> list[Fix]:
    """configure has a variable that lifts its maximum, and none for its minimum."""
    release, bazel = context.release, context.settings.bazel_version
    if not bazel or not release.within(table.BAZEL_CONSTANTS) or within(bazel, f"{release.bazel_min}-"):
        return []
    diff = (
        "--- a/configure.py\n+++ b/configure.py\n@@ -50,2 +50,2 @@\n"
        f"-_TF_MIN_BAZEL_VERSION = '{release.bazel_min}'\n"
        f"+_TF_MIN_BAZEL_VERSION = '{'.'.join(map(str, parts_of(bazel)))}'\n"
        f" _TF_MAX_BAZEL_VERSION = '{release.bazel_max}'\n"
    )
    source = f"https://{UPSTREAM}/blob/v{release.version}/configure.py"
    return [Fix(f"Let configure accept Bazel {bazel}", source=source, diff=diff)]
