"""Which of the known fixes apply to a build."""

from dataclasses import replace

from ...module_utils.diagnosis.cures import Fix
from ..recipe.failures import known_fixes
from ..recipe.model import Recipe
from ..release import table
from ..release.table import UPSTREAM
from ..versions import parts_of, within
from .context import Context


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
