"""Puts together how one recipe is built from one release: what to provision, and what to tell configure and Bazel."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ...module_utils.diagnosis.rows import Fix
from ...module_utils.errors import FleetError
from ...module_utils.records.source import Edit, Patch
from ..cpu.flags import flags_for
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
from .context import Context, Tools


@dataclass(frozen=True)
class Instructions:
    context: Context
    bazel: str
    configure_env: dict[str, str]
    cpu_flags: list[str] | None  # None while the CPU is unknown
    bazel_flags: list[str]  # with the CPU's flags, as --copt
    targets: list[str]
    packaging: str
    constraints: list[str]
    fixes: list[Fix]
    patches: list[Patch]  # those of the fixes, to apply before the user's
    # The source and the headers are ready before it is known whether the spare compiler takes over, so they suit both.
    edits: list[Edit]
    headers: list[str]
    problems: list[Problem]

    @property
    def command(self) -> list[str]:
        return ["bazel", "build", *self.bazel_flags, *self.targets]


def instructions_for(recipe: Recipe, release: Release, tools: Tools | None = None) -> Instructions:
    """Work out how a recipe is built. The plan and the second gate both ask here, each with what it knows by then."""
    tools = tools or Tools.chosen(recipe, release, None)
    context, settings, compiler = Context(recipe, release, tools), recipe.settings, tools.compiler
    fixes, problems = _usable_fixes(context)
    for_spare = _usable_fixes(Context(recipe, release, Tools(tools.python, tools.spare)))[0] if tools.spare else []
    for_either = [*fixes, *(fix for fix in for_spare if fix not in fixes)]
    bazel = tools.bazel or _bazel_for(context, fixes)
    try:
        cpu_flags = flags_for(recipe.cpu, compiler["kind"], compiler["version"]) if recipe.cpu else None
    except FleetError as error:
        cpu_flags = None
        problems.append(Problem.of(error))
    if cpu_flags is not None:
        cpu_flags += [flag for fix in fixes for flag in fix.cpu_flags]
    bounds = bounds_for(settings.package, str(release.number or release.version), tools.python["version"], recipe.cpu)
    packaging, answers = packaging_of(context), answers_for(context, bazel)
    return Instructions(
        context=context,
        bazel=bazel,
        configure_env=answers,
        cpu_flags=cpu_flags,
        bazel_flags=options_for(context, cpu_flags or (), fixes, answers, bazel),
        targets=[TARGETS[packaging]],
        packaging=packaging,
        constraints=[*(bound.requirement for bound in bounds), *settings.constraints],
        fixes=[*fixes, *(Fix(f"Keep to {bound.requirement}", source=bound.source) for bound in bounds)],
        patches=[patch for fix in fixes for patch in _patches_of(fix)],
        edits=[edit for fix in for_either for edit in fix.edits],
        headers=[header for fix in for_either for header in fix.headers],
        problems=problems + problems_of(context, bazel, fixes),
    )


def _patches_of(fix: Fix) -> list[Patch]:
    picks = [Patch(name=fix.name, text=None, commit=commit) for commit in fix.commits]
    return [Patch(name=fix.name, text=fix.diff, commit=None), *picks] if fix.diff else picks


def _bazel_for(context: Context, fixes: Sequence[Fix]) -> str:
    fixed = [fix.bazel for fix in fixes if fix.bazel and context.release.accepts_bazel(fix.bazel)]
    return context.settings.bazel_version or (fixed[0] if fixed else context.release.bazel)


def _usable_fixes(context: Context) -> tuple[list[Fix], list[Problem]]:
    """Return the known fixes that can be applied, and warn of commits that an archive or a fork may lack."""
    fixes, problems = [], []
    # The builder knows the version of a Python that the recipe has only by its path.
    as_built = replace(context.recipe, python=context.tools.python)
    for fix in known_fixes(as_built, context.release, context.tools.compiler) + _for_an_older_bazel(context):
        if any(_is_listed(commit, context.settings.patches) for commit in fix.commits):
            continue
        if fix.commits and not context.upstream:
            message = f"A known fix is applied only to upstream's git repository: {fix.name} ({fix.source})."
            remedy = f"If tf_source lacks it, add {' and '.join(fix.commits)} to tf_patches, as a commit or as a file."
            problems.append(Problem("warning", "untested-configuration", message, remedy))
        else:
            fixes.append(fix)
    return [*fixes, *(fault.fix for fault in faults_of(context.recipe.inputs))], problems


def _is_listed(commit: str, patches: Sequence[str]) -> bool:
    return any(len(patch) >= 7 and commit.startswith(patch.lower()) for patch in patches)


def _for_an_older_bazel(context: Context) -> list[Fix]:
    """Patch configure's minimum for Bazel, since it has a variable only for its maximum."""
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
