"""What users' venvs on one host need of the others. A shared home may bring a venv to any host of the inventory."""

from collections.abc import Iterable
from dataclasses import dataclass

from ...module_utils.records.facts import Facts
from ...module_utils.records.install import Installed
from ..internals.scope import Scope
from ..planning.fact_store import FactStore
from ..run import Run


@dataclass(frozen=True)
class VenvNeeds:
    """Names of installs, by the place of the environment in whose registry the venvs are."""

    pinned: dict[str, list[str]]
    needed: dict[str, list[str]]  # also those that venvs stay on

    @classmethod
    def among(cls, fleet: Iterable[Facts]) -> "VenvNeeds":
        needs = cls({}, {})
        for installed in (installed for facts in fleet for installed in _environments(facts)):
            if users := installed.get("users"):
                needs.pinned.setdefault(installed["place"], []).extend(users.get("pinned", []))
                needs.needed.setdefault(installed["place"], []).extend(users.get("needed", []))
        return needs

    def pinned_beside(self, facts: Facts) -> list[str]:
        return _beside(facts, self.pinned)

    def needed_beside(self, facts: Facts) -> list[str]:
        return _beside(facts, self.needed)


def venv_needs(scope: Scope, run: Run) -> VenvNeeds:
    """Hosts that are off or outside the limit count by their last probe."""
    if not run.has(VenvNeeds):
        fresh = run.facts.read_all()
        everyone = scope.inventory.get_hosts("all", ignore_limits=True, ignore_restrictions=True)
        stored = FactStore(scope.sources).load(host.name for host in everyone if host.name not in fresh)
        run.put(VenvNeeds.among([*stored.values(), *fresh.values()]))
    return run.get(VenvNeeds)


def _beside(facts: Facts, names: dict[str, list[str]]) -> list[str]:
    """A host reads its own registries afresh, and may find that a venv was deleted."""
    own = {installed["place"] for installed in _environments(facts)}
    return sorted({name for place in names.keys() - own for name in names[place]})


def _environments(facts: Facts) -> list[Installed]:
    return [*facts["installs"].values(), *facts.get("unnamed", {}).values()]
