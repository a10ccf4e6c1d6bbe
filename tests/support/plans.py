"""Plans for made-up hosts, without Ansible."""

from ansible_collections.tffleet.tensorflow.plugins.module_utils.records.status import upgrade_status
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.planning.planner import make_plan
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.planning.survey import Purpose, Survey
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.settings.model import HostSettings, Settings


def host_settings(**values):
    settings = Settings(**{"version": "2.12.0", **values})
    return HostSettings(settings, {"default": settings})


def plan_for(facts, settings=None, *, limit=None, purpose="build", survey=None, **common):
    """`facts` and `settings` are by host, `common` are settings of all hosts, and `survey` is more of a Survey."""
    own = {host: host_settings(**common | (settings or {}).get(host, {})) for host in facts}
    known = {host: {**found, "hostname": host} for host, found in facts.items() if found}
    return make_plan(Survey(limit or list(facts), own, known, **survey or {}), Purpose(purpose))


def build_of(plan, host):
    (build,) = (build for build in plan.builds if host in build.hosts)
    return build


def errors(plan):
    return {(problem.host, problem.cause) for problem in plan.problems if problem.severity == "error"}


def status(build_id, state, done=None, total=None):
    return {build_id: upgrade_status({"id": build_id, "state": state, "done": done, "total": total})}
