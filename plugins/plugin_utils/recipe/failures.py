"""Finds the known failures that a build would meet. The rows are the signatures in module_utils/diagnosis/known."""

from ...module_utils.diagnosis.rows import Fix, Signature, When
from ...module_utils.diagnosis.signatures import SIGNATURES
from ...module_utils.records.needs import CompilerNeed
from ..release import table
from ..release.known import Release, is_as_released
from ..versions import within
from .model import Recipe

FIXES = (
    *table.FIXES,
    *(fix._replace(source=fix.source or row.source or "") for row in SIGNATURES for fix in row.fixes),
)
REFUSALS = tuple((row, refusal) for row in SIGNATURES for refusal in row.refusals)


def known_fixes(recipe: Recipe, release: Release, compiler: CompilerNeed) -> list[Fix]:
    return [fix for fix in FIXES if _is_for(fix, release) and _holds(fix.when, recipe, release, compiler)]


def compiler_refusals(recipe: Recipe, release: Release, compiler: CompilerNeed) -> list[Signature]:
    """Return the failures without a cure that another compiler would avoid."""
    return [
        row
        for row, refusal in REFUSALS
        if refusal.when.compiler
        and release.within(refusal.when.releases)
        and _holds(refusal.when, recipe, release, compiler)
        and (is_as_released(recipe.settings) or not refusal.in_source)
    ]


def _is_for(fix: Fix, release: Release) -> bool:
    # Edits are made before the checkout has told which release a commit is. Their patterns decide then.
    return release.within(fix.when.releases) or (bool(fix.edits) and release.is_nameless)


def _holds(when: When, recipe: Recipe, release: Release, compiler: CompilerNeed) -> bool:
    settings, cpu = recipe.settings, recipe.cpu
    kind, _, versions = (when.compiler or "").partition(" ")
    return (
        # Debian's patches and libraries take the place of all the code that the rows are about.
        settings.source != "debian"
        and (not kind or (compiler["kind"] == kind and within(compiler["version"], versions)))
        and not (when.provisioned and (compiler["path"] or settings.system_libs))
        and _lies_in(recipe.cuda["version"] if recipe.cuda else None, when.cuda)
        and _lies_in(recipe.python["version"], when.pythons)
        and _lies_in(recipe.libc, when.glibc)
        and when.architecture in (None, cpu and cpu.architecture)
        and (when.feature is None or (cpu is not None and when.feature in cpu.features))
        and (when.setting is None or bool(getattr(settings, when.setting)))
        and when.system_lib in (None, *settings.system_libs)
        and (when.config is None or when.config in release.configs)
        and when.lacks_config not in release.configs
        and not (when.full_only and settings.package != "tensorflow")
    )


def _lies_in(version: str | None, span: str | None) -> bool:
    return span is None or (version is not None and within(version, span))
