"""Finds the build that serves a recipe, so that a bound on a mere dependency compiles nothing."""

from collections import defaultdict
from dataclasses import replace

from ...module_utils.records.facts import Facts
from ...module_utils.records.manifest import Manifest, build_of
from ...module_utils.redaction import public
from ..recipe.constraints import compile_key
from ..recipe.model import Recipe
from ..wheelhouse.requests import keeps_to
from .survey import Survey


class Reuse:
    """Earlier releases hashed all of tf_constraints, and the builds that they made keep their ids."""

    def __init__(self, survey: Survey) -> None:
        self._survey = survey
        self._stored: dict[str, list[Manifest]] = defaultdict(list)
        for manifest in survey.described.values():
            if "ref" in manifest["recipe"]:
                self._stored[compile_key(manifest["recipe"])].append(manifest)
        self._found: dict[str, list[Manifest]] = {}
        self._on_hosts = {key for facts in survey.facts.values() for key in (*facts["builds"], *_live_on(facts))}

    def recipe_for(self, recipe: Recipe, facts: Facts | None) -> Recipe:
        constraints, stored = recipe.settings.constraints, self._builds_of(recipe)
        if recipe.settings.bundle:  # with no index at hand, only a build can resolve dependencies
            stored = [manifest for manifest in stored if keeps_to(manifest, constraints)]
        if not stored:
            return recipe.apart if recipe.settings.bundle or recipe.apart.id in self._on_hosts else recipe
        live = _live_on(facts) if facts else []
        running = {build_of(self._survey.described[key]) or key for key in live if key in self._survey.described}

        def preference(manifest: Manifest) -> tuple[bool, bool, bool, str]:
            key = manifest["id"]
            return key in self._survey.manifests, key in running, keeps_to(manifest, constraints), key

        best = max(stored, key=preference)
        return recipe if best["id"] == recipe.id else _hashed_as(recipe, best)

    def _builds_of(self, recipe: Recipe) -> list[Manifest]:
        """A manifest has its recipe's secrets masked, and then only its id tells whether they were these."""
        if recipe.compile_key not in self._found:
            shown = public(recipe.inputs)
            self._found[recipe.compile_key] = [
                manifest
                for manifest in self._stored.get(compile_key(shown), [])
                if shown == recipe.inputs or _hashed_as(recipe, manifest).id == manifest["id"]
            ]
        return self._found[recipe.compile_key]


def _hashed_as(recipe: Recipe, manifest: Manifest) -> Recipe:
    return replace(recipe, hashed=tuple(manifest["recipe"].get("constraints", ())))


def _live_on(facts: Facts) -> list[str]:
    return [installed["id"] for installed in facts["installs"].values() if installed["id"]]
