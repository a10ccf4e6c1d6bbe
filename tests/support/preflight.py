"""Takes one request through the choice of tools and preflight, on a host that is its own builder."""

from types import SimpleNamespace

from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.cpu.target import target_cpu
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.cuda.choice import cuda_for
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.instructions.compose import instructions_for
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.instructions.context import Tools
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.preflight.builder import builder_problems
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.preflight.target import target_problems
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.recipe.compiler import compiler_for
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.recipe.model import Recipe
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.recipe.python import python_for
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.release.known import release_for
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.settings.parse import parse_settings


def judged(facts, **values):
    """The values are settings, without their `tf_`."""
    settings = parse_settings({f"tf_{name}": value for name, value in values.items()})
    release = release_for(settings)
    python, cuda = python_for(settings.python[0], facts), cuda_for(settings, release, facts)
    recipe = Recipe(settings, target_cpu(settings.cpu, facts), facts and facts["libc"], python, cuda)
    compiler = compiler_for(recipe, release, facts)
    instructions = instructions_for(recipe, release, Tools(python, compiler))
    problems = [
        *target_problems(recipe, release, facts),
        *builder_problems(recipe, release, compiler, facts, settings),
        *instructions.problems,
    ]
    return SimpleNamespace(
        recipe=recipe,
        release=release,
        compiler=compiler,
        cuda=cuda,
        instructions=instructions,
        problems=problems,
        errors={problem.cause for problem in problems if problem.severity == "error"},
        warnings={problem.cause for problem in problems if problem.severity == "warning"},
    )
