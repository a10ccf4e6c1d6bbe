from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime, timezone
from typing import Any

from ..plugin_utils.internals.action import ControllerAction, say
from ..plugin_utils.planning.holds import known_holds
from ..plugin_utils.planning.plan import Plan, assign_delegating_hosts
from ..plugin_utils.planning.planner import make_plan
from ..plugin_utils.planning.survey import Purpose, Survey, placed
from ..plugin_utils.planning.updates import package_names
from ..plugin_utils.problems import Problem
from ..plugin_utils.recipe.target import Target
from ..plugin_utils.reporting.last_tries import find_last_tries, last_tries
from ..plugin_utils.reporting.text import plan_lines
from ..plugin_utils.rollout.holds import StoredHolds
from ..plugin_utils.run import Assignments, Begun, FileMap, Run, write_output
from ..plugin_utils.wheelhouse.store import ids_by_wheelhouse

_BY_TAG = {"build": Purpose.BUILD, "provision": Purpose.PROVISION, "install": Purpose.ROLLOUT}


class ActionModule(ControllerAction):
    def work(self, arguments: dict[str, Any]) -> dict[str, Any]:
        run, inventory = Run.of(self.host), self.scope.inventory
        earlier = run.get(Plan) if run.has(Plan) else None
        purpose = self._purpose(arguments["purpose"], run)
        is_again = arguments["purpose"] == "again"
        updating = run.get(Assignments).updating if is_again else package_names(arguments["update"])
        survey = replace(run.survey(self.scope, purpose), updating=updating)
        plan = make_plan(survey, purpose)
        _store(run, plan)
        if not earlier:
            _store_beginning(run, plan, survey, purpose)
        answering = [host for host in survey.hosts if host in survey.facts]
        # A target may have no id, or the host no target, and its wheelhouse must still learn of its holds.
        held = run.roster().wheelhouses if purpose == Purpose.ROLLBACK or survey.holds else []
        wheelhouses = placed(dict.fromkeys([*ids_by_wheelhouse(plan.targets), *held]), inventory.hosts)
        adoptions = [adoption for adoption in plan.adoptions if not adoption.cached]
        uploader = answering[0] if answering and wheelhouses and purpose != Purpose.PROVISION else None
        delegating_hosts = assign_delegating_hosts(plan.orders, answering)
        run.put(Assignments(purpose, delegating_hosts, adoptions, wheelhouses, uploader, updating))
        write_output(arguments.get("output"), "plan", plan.to_json())
        # A plan is made again once its adoptions have ids; only what is new in it is worth printing.
        shown = set(plan_lines(earlier)) if earlier else set()
        say(*(line for line in plan_lines(plan) if line not in shown))
        return {"changed": False}

    def _purpose(self, asked: Any, run: Run) -> Purpose:
        if asked != "tagged":
            return run.get(Assignments).purpose if asked == "again" else Purpose(asked)
        chosen, skipped = set(self.variables["ansible_run_tags"]), self.variables["ansible_skip_tags"]
        tags = (tag for tag in _BY_TAG if chosen & {tag, "all", "tagged"} and tag not in skipped)
        return _BY_TAG.get(next(tags, ""), Purpose.PLAN)


def _store(run: Run, plan: Plan) -> None:
    _by_host(run.targets, plan.targets)
    _by_host(run.problems, plan.problems)
    for order in plan.orders:
        run.orders[order["key"]] = order
    run.put(plan)


def _store_beginning(run: Run, plan: Plan, survey: Survey, purpose: Purpose) -> None:
    """Store how things were before this run changed any."""
    run.put(Begun(datetime.now(timezone.utc).strftime("%Y-%m-%dT%H:%M:%S.%fZ")))
    run.put(StoredHolds(dict(survey.holds)))
    run.put(known_holds(survey))
    for key, last in (
        find_last_tries(plan, survey).items() if purpose in (Purpose.BUILD, Purpose.ROLLOUT, Purpose.STATUS) else ()
    ):
        last_tries(run)[key] = last


def _by_host(files: FileMap[Any], items: Iterable[Target | Problem]) -> None:
    grouped = defaultdict(list)
    for item in items:
        grouped[item.host or ""].append(item)
    files.clear()
    for host, own in grouped.items():
        files[host] = own
