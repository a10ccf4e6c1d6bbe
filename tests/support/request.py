"""A request that has passed the plan, for tests of what comes after it."""

import sys
from types import SimpleNamespace

from ansible_collections.tffleet.tensorflow.plugins.filter.job import job
from ansible_collections.tffleet.tensorflow.plugins.filter.needs import needs
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.cpu.target import target_cpu
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.cuda.choice import cuda_for
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.instructions.compose import instructions_for
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.recipe.compiler import compiler_for
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.recipe.model import Recipe
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.recipe.python import python_for
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.release.known import release_for
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.settings.parse import parse_settings


class Request:
    """Settings, by their names without `tf_`, taken through the plan with no facts and then through the second gate."""

    def __init__(self, version, **values):
        settings = parse_settings({"tf_version": version, **{f"tf_{name}": value for name, value in values.items()}})
        self.release = release_for(settings)
        python, cuda = python_for(settings.python[0], None), cuda_for(settings, self.release, None)
        self.recipe = Recipe(settings, target_cpu(settings.cpu, None), None, python, cuda)
        self.compiler = compiler_for(self.recipe, self.release, None)
        self.plan = instructions_for(self.recipe, self.release)
        self.errors = [problem for problem in self.plan.problems if problem.severity == "error"]
        self.warnings = [problem for problem in self.plan.problems if problem.severity == "warning"]
        self.order = {"id": self.recipe.id, "home": "/srv/tffleet", "builder": "node1", "recipe": self.recipe.to_json()}
        self.order |= {"python": python, "compiler": self.compiler, "cuda": cuda}

    def needs(self, checkout):
        return needs(self.order, checkout)

    def job(self, checkout, bazel=None, python=None, libraries=()):
        """With a toolchain as it was asked for. Its paths exist, as configure checks that."""
        wanted = self.needs(checkout)
        version = python or wanted["python"]["version"] or "3.11"
        toolchain = {
            "python": {"path": sys.executable, "version": f"{version}.1", "abi": "cp" + version.replace(".", "")},
            "compiler": {**wanted["compiler"], "path": "/bin/sh"},
            "bazel": {"path": "bazel", "version": bazel or wanted["bazel"]},
            "cuda": list(libraries),
        }
        return SimpleNamespace(**job(self.order, checkout, toolchain))
