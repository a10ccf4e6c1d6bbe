"""Makes one build's row in the plan, and the order for its builder."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Any
from urllib.parse import quote

from ...module_utils.bundle.layout import Delivery
from ...module_utils.diagnosis.rows import Fix
from ...module_utils.errors import FleetError
from ...module_utils.home import Home
from ...module_utils.provision.packages import CROSS_COMPILER, packages_for
from ...module_utils.records.facts import Facts
from ...module_utils.records.manifest import build_of
from ...module_utils.records.needs import CompilerNeed
from ...module_utils.records.source import Source
from ...module_utils.records.status import ACTIVE, BuildState
from ...module_utils.redaction import public
from ...module_utils.storage import digest_of
from ...module_utils.versions import leading
from ..cuda.choice import providers_for
from ..instructions.checks import system_packages_for
from ..instructions.compose import Instructions, instructions_for
from ..instructions.context import Tools
from ..preflight.transport import is_archive, source_transport_problems
from ..problems import Problem, overridden
from ..recipe.compiler import compiler_facts, default_to_come
from ..recipe.model import Recipe
from ..settings.declarations import BuilderSettings
from ..settings.model import DECLARATIONS, Settings
from .builders import Choice
from .estimates import savings_in
from .plan import Order, PlannedBuild
from .requests import Demand
from .survey import Survey

_SHALLOW = Fix("Fetch the source without its history", source="https://git-scm.com/docs/shallow")

# A build can use only what was gathered for the same values of these inputs of its recipe.
_BINDING = ("package", "source", "ref", "python", "architecture")
Inputs = Mapping[str, Any]


@dataclass(frozen=True)
class Planned:
    build: PlannedBuild
    order: Order | None
    problems: list[Problem]

    @property
    def refused(self) -> bool:
        return any(problem.severity == "error" for problem in self.problems)


def plan_build(demand: Demand, choice: Choice, cached: bool, survey: Survey) -> Planned:
    recipe = _recipe_to_build(demand, choice.builder)
    # With no builder, show the build as the first of its hosts would do it.
    host = choice.builder or next(iter(demand.recipes))
    facts, builder = survey.facts.get(host), survey.settings[host].base
    try:
        tools = Tools.chosen(recipe, demand.release, facts)
    except FleetError:  # choosing the builder has reported it
        tools = Tools.chosen(recipe, demand.release, None)
    instructions = instructions_for(recipe, demand.release, tools)
    problems = list(choice.problems)
    for name, own in demand.recipes.items():
        # A wheel that exists fetches nothing.
        fetching = () if cached or choice.state else source_transport_problems(own.settings)
        problems += overridden([*instructions.problems, *fetching], own.settings.skip_checks, name)
    shallow = [_SHALLOW] if builder.savings and source_kind(recipe.settings.source) == "git" else []
    savings = savings_in(instructions, builder.savings, bool(builder.remote_executor))
    fixes = [*instructions.fixes, *shallow, *(Fix(saving.name, source=saving.source) for saving in savings)]
    build = PlannedBuild(
        id=recipe.id,
        hosts=list(demand.recipes),
        builder=choice.builder,
        reason=choice.reason,
        state=choice.state,
        cached=cached,
        provisional=facts is None or not survey.facts.keys() >= demand.recipes.keys(),
        package=recipe.settings.package,
        version=demand.release.label,
        python=recipe.python["version"],
        cpu=recipe.cpu.name if recipe.cpu else None,
        features=_features(recipe),
        compiler=f"{tools.compiler['kind']} {tools.compiler['version']}",
        cpu_flags=instructions.cpu_flags,
        bazel=instructions.bazel,
        configure_env=public(instructions.configure_env),
        command=public(instructions.command),
        fixes=[{"name": fix.name, "source": fix.source} for fix in fixes],
        changed=_changed_inputs(demand, survey),
        recipe=public(recipe.inputs),
    )
    if not (choice.builder and facts):
        return Planned(build, None, problems)
    order = _order(build, instructions, facts, builder, demand.refresh)
    return Planned(build, with_bundle(order, recipe.inputs, builder.bundle), problems)


def _recipe_to_build(demand: Demand, builder: str | None) -> Recipe:
    """Keep the constraints that all its hosts share. A host with more gets its own dependencies after the build."""
    recipe = demand.recipes.get(builder or "", demand.recipe)
    each = [own.settings.constraints for own in demand.recipes.values()]
    common = tuple(text for text in recipe.settings.constraints if all(text in own for own in each))
    if common == recipe.settings.constraints:
        return recipe
    return replace(recipe, settings=replace(recipe.settings, constraints=common))


def source_kind(source: str) -> str:
    if source == "debian":
        return "debian"
    return "archive" if is_archive(source) else "git"


def _features(recipe: Recipe) -> list[str]:
    cuda = [f"CUDA {recipe.cuda['version'] or ''}".strip()] if recipe.cuda else []
    return cuda + [name for name in DECLARATIONS if recipe.inputs.get(name) is True]


def _changed_inputs(demand: Demand, survey: Survey) -> list[str]:
    """List the inputs in which the recipe differs from the most alike of the wheels that its hosts run now."""
    installs = (
        item for host in demand.recipes if host in survey.facts for item in survey.facts[host]["installs"].values()
    )
    running = {build_of(found) or found["id"] for item in installs if (found := survey.manifests.get(item["id"] or ""))}
    now = public(demand.recipe.inputs)  # as a manifest has them
    earlier: list[dict[str, Any]] = [
        survey.manifests[key]["recipe"] for key in sorted(running & survey.manifests.keys())
    ]
    differences = [
        [name for name in sorted({*now, *old}) if now.get(name) != old.get(name)] for old in earlier if "ref" in old
    ]
    return min(differences, key=len, default=[])


def _packages_to_check(recipe: Recipe, instructions: Instructions, compiler: CompilerNeed) -> list[str]:
    """List the system packages that the probe does not look for. The builder tells whether it lacks them."""
    lld = [f"lld:{leading(compiler['version'], 1)}" for fix in instructions.fixes if fix.lld]
    programs = [f"program:{name}" for fix in instructions.fixes for name in fix.programs]
    programs += [f"program:{CROSS_COMPILER}"] if "target" in compiler else []
    return [*dict.fromkeys(lld), *programs, *system_packages_for(recipe.settings.system_libs)]


def _source(recipe: Recipe, instructions: Instructions, builder: Settings, refresh: bool) -> Source:
    settings = recipe.settings
    return {
        "kind": source_kind(settings.source),
        "location": settings.source,
        "ref": settings.version or "",
        "sha256": settings.source_sha256,
        "patches": [*instructions.patches, *recipe.patches],
        "edits": instructions.edits,
        "refresh": refresh,
        "shallow": builder.savings,
        "debian_mirror": builder.debian_mirror or settings.debian_mirror,
        "debian_snapshot": builder.debian_snapshot,
        "bundled": None,
    }


def _order(build: PlannedBuild, instructions: Instructions, facts: Facts, builder: Settings, refresh: bool) -> Order:
    recipe, tools = instructions.context.recipe, instructions.context.tools
    compiler, source = tools.compiler, _source(recipe, instructions, builder, refresh)
    needed = packages_for(build.package, source["kind"], bool(source["patches"]))
    lacking = [name for name in needed if name in facts["missing_packages"]]
    options = {field.name: getattr(builder, field.name) for field in fields(BuilderSettings)}
    flags = recipe.cpu.cpuinfo_flags if recipe.cpu and builder.slurm and "target" not in compiler else []
    lists = {"on_finish": list(builder.on_finish), "slurm": list(builder.slurm), "cpuinfo_flags": flags}
    return {
        "id": build.id,
        "key": build.id,
        "builder": build.builder or "",
        "hosts": build.hosts,
        "begun": build.state in ACTIVE or (build.state is BuildState.DONE and not refresh),
        "home": facts["build_home"],
        "group": builder.group,
        "recipe": recipe.to_json(),
        "source": {**source, "architecture": compiler["target"]} if "target" in compiler else source,
        "io_source": {
            **source,
            "kind": source_kind(recipe.settings.io_source),
            "location": recipe.settings.io_source,
            "ref": "",
            "sha256": None,
            "patches": [],
            "debian_mirror": None,
            "debian_snapshot": None,
        },
        "python": tools.python,
        "compiler": compiler,
        "cuda": instructions.context.cuda,
        "default_compiler": compiler == default_to_come(facts),
        "compiler_facts": compiler_facts(facts),
        "packages": lacking + _packages_to_check(recipe, instructions, compiler),
        "providers": providers_for(recipe.settings, builder),
        "distdir": list(dict.fromkeys((*builder.distdir, *recipe.settings.distdir))),
        "bundle": None,
        "environment": builder.network_env,
        "options": options | lists,
        "wheelhouse": recipe.settings.wheelhouse,
    }


def with_bundle(order: Order, inputs: Inputs, folder: str | None) -> Order:
    """Point an order at what its builder will have received from tf_bundle. Nothing of this enters the id."""
    if not folder:
        return order
    delivery = Delivery(Home(order["home"]), family_of(inputs))
    served = order.copy()
    served["bundle"] = folder
    served["source"] = order["source"].copy()
    served["source"]["bundled"] = delivery.source
    # As a URL, since pip splits the variable at spaces. The user's own folders may supply what the bundle lacks.
    links = [f"file://{quote(delivery.wheels)}", order["environment"].get("PIP_FIND_LINKS", "")]
    served["environment"] = order["environment"] | {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": " ".join(links).strip()}
    return served


def family_of(inputs: Inputs) -> str:
    return digest_of([inputs[name] for name in _BINDING])
