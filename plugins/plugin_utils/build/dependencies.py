"""Decides what the second gate asks pip about a wheel's dependencies, and which of them are built from source."""

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from ...module_utils.records.source import Checkout
from ..instructions.companions import GCS, companions_for, io_version_of, obstacles
from ..planning.plan import Order
from ..problems import Problem
from ..recipe.model import Recipe
from ..release.checkout import PIP_PACKAGE, release_of
from ..release.setup_script import required_packages
from ..versions import number_of


class Dependencies:
    def __init__(self, order: Order, checkout: Checkout) -> None:
        recipe, files = Recipe.from_json(order["recipe"]), checkout["files"]
        self.settings = recipe.settings
        self._release = release_of(self.settings, files)
        self.io_version = io_version_of(self.settings, self._release)
        if self.settings.package == "tflite_runtime":
            # Its one dependency is in the build environment already, so only a user's bound can rule it out.
            required = [Requirement("numpy")] if self.settings.constraints else []
        else:
            script = files.get(PIP_PACKAGE + "setup.py.tpl") or files.get(PIP_PACKAGE + "setup.py", "")
            machine = recipe.cpu.architecture if recipe.cpu else None
            required = required_packages(script, order["python"]["version"] or "3", machine)
        self._gcs = next((item for item in required if canonicalize_name(item.name) == canonicalize_name(GCS)), None)
        self.requirements = [str(item) for item in required if item is not self._gcs]
        # Asked for, it is built whether or not a wheel exists.
        self.buildable = str(self._gcs) if self._gcs and not self.settings.companions else None

    def companions(self, unpublished: bool) -> tuple[list[str], list[Problem]]:
        """The packages to build, given whether pip found no wheel of `buildable`."""
        packages = companions_for([GCS] if unpublished else self.settings.companions)
        if not packages:
            return [], []
        if unpublished and (found := list(obstacles(self.settings, self._release))):
            lack = f"No wheel of {self.buildable} fits this Python and CPU, and it cannot be built."
            other = "Or choose a tf_python that has such a wheel."
            return [], [
                Problem("error", "python-dependency", f"{lack} {what}", f"{remedy} {other}") for what, remedy in found
            ]
        return (packages if self.io_version else []), self._version_problems()

    def _version_problems(self) -> list[Problem]:
        number = number_of(self.io_version or "")
        if not (number and self._gcs) or self._gcs.specifier.contains(number, prereleases=True):
            return []
        message = f"TensorFlow {self._release.label} requires {self._gcs}, and TensorFlow I/O {number} would be built."
        return [Problem("error", "python-dependency", message, "Set tf_io_version to a release within that bound.")]
