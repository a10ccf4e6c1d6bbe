"""Settings and facts in, plan out. No I/O."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from ...module_utils.environment.generations import STOCK
from ...module_utils.errors import FleetError
from ...module_utils.records.status import BuildState
from ...module_utils.source.debian.pins import WITHOUT_XNNPACK
from ..preflight.adopted import adoption_problems, built_wheel_problems
from ..preflight.install import install_problems
from ..preflight.stock import stock_wheel_runs
from ..preflight.target import target_problems, unused_settings
from ..preflight.transport import cuda_transport_problems, package_transport_problems
from ..problems import Problem, overridden
from ..recipe.target import Target
from ..settings.model import DEFAULT_ENVIRONMENT
from .adoption import plan_adoptions, version_of
from .builders import Builders, Choice
from .builds import Planned, plan_build
from .estimates import Forecast
from .plan import Order, Placement, Plan
from .requests import Demand, Request, Requests, fault_of
from .survey import HostState, Purpose, Survey
from .updates import plan_updates, update_problems


def make_plan(survey: Survey, purpose: Purpose = Purpose.PLAN) -> Plan:
    """Resolve each host's requests, check them, and choose a builder for each recipe that the wheelhouse lacks."""
    requests, problems = _requests(survey, purpose)
    if purpose == Purpose.ROLLBACK:  # what the inventory wants is no reason to stay on a bad wheel
        problems = [problem for problem in problems if not problem.environment]
    if purpose in (Purpose.STATUS, Purpose.ROLLBACK):
        return Plan(problems=_named(problems), targets=[request.target for request in requests])
    problems += _host_problems(requests, survey)
    problems += update_problems([request.target for request in requests], survey)
    # A refused host still shows its build, so that one look shows all that is wrong; but nothing is built for it.
    admitted = _admitted(requests, problems)
    ahead = _for_hosts_that_are_off(survey) if purpose in (Purpose.BUILD, Purpose.PLAN) else []
    forecast = Forecast(survey)
    planned = _plan_builds([*requests, *ahead], [*admitted, *ahead], survey, purpose, forecast)
    orders = [item.order for item in planned if item.order and not item.refused]
    problems += [problem for item in planned for problem in item.problems if problem.host not in survey.remembered]
    failed = {item.build.id for item in planned if item.refused}
    targets = [request.target for request in admitted if not (request.recipe and request.recipe.id in failed)]
    due = {request.recipe.id for request in (*admitted, *ahead) if request.recipe}
    problems += _damage_warnings(targets, survey)
    if purpose == Purpose.PROVISION:
        more, warnings = _orders_for_tools(admitted, orders, survey)
        orders = [{**order, "begun": False} for order in (*orders, *more)]
        problems += warnings
    return Plan(
        builds=[item.build for item in planned],
        adoptions=plan_adoptions(targets, survey),
        placements=[_placement(request, survey) for request in requests],
        problems=_named(problems),
        targets=targets,
        orders=orders,
        hours=forecast.until_done([item.build for item in planned if item.build.id in due - failed]),
        updates=plan_updates(targets, survey) if purpose.installs else [],
    )


def _requests(survey: Survey, purpose: Purpose) -> tuple[list[Request], list[Problem]]:
    source = Requests(survey, purpose)
    requests: list[Request] = []
    problems = [*survey.problems, *(problem for settings in survey.settings.values() for problem in settings.problems)]
    for host in survey.hosts:
        if survey.state_of(host) is HostState.ABSENT:
            optional = survey.settings[host].base.optional and survey.absences[host].cause == "unreachable"
            problems += overridden([survey.absences[host]], ["unreachable"] if optional else [], host)
        else:
            found, wrong = source.of(host)
            requests += found
            problems += wrong
    return requests, problems


def _host_problems(requests: Sequence[Request], survey: Survey) -> list[Problem]:
    problems = []
    skipped: dict[str | None, set[str]] = defaultdict(set)
    for request in requests:
        host, settings = request.target.host, request.target.settings
        skipped[host].update(settings.skip_checks)
        if request.recipe:
            found = target_problems(request.recipe, request.release, survey.facts.get(host))
            own = [replace(problem, environment=request.target.name) for problem in found]
            problems += overridden(own, settings.skip_checks, host)
        own = [replace(problem, environment=request.target.name) for problem in _setting_problems(request, survey)]
        problems += overridden(own, settings.skip_checks, host)
        problems += overridden(_fault_problems(request.target, survey), settings.skip_checks, host)
        problems += overridden(_slow_wheel_problems(request, survey), settings.skip_checks, host)
    probed = [request.target for request in requests if request.target.host in survey.facts]
    for problem in install_problems(probed, survey.facts, survey.manifests):
        problems += overridden([problem], skipped[problem.host], problem.host or "")
    return problems


def _setting_problems(request: Request, survey: Survey) -> Iterator[Problem]:
    """Yield the problems of the settings themselves, and of a wheel that exists already."""
    target, settings, facts = request.target, request.target.settings, survey.facts.get(request.target.host)
    yield from unused_settings(settings, facts)
    yield from package_transport_problems(settings)
    yield from cuda_transport_problems(settings)
    if settings.wheel and not settings.pin:
        yield from adoption_problems(target, request.release, facts)
    if not request.recipe:
        sha256 = None if settings.pin else survey.wheel_files.get(settings.wheel or "")
        yield from built_wheel_problems(target, sha256 if isinstance(sha256, str) else None, facts, survey.described)


def _fault_problems(target: Target, survey: Survey) -> list[Problem]:
    if target.settings.pin and target.id and (fault := fault_of(target.id, survey)):
        remedy = "Take tf_pin out, and run `tffleet build`, which makes the wheel with the fix."
        return [Problem("error", "verification-failed", f"tf_pin: {fault}", remedy, environment=target.name)]
    if target.fault:
        first = "After `tffleet release`, " if target.binding_holds else ""
        remedy = f"{first}`tffleet build` replaces it. Compute again what users have quantized with it."
        return [Problem("warning", "verification-failed", target.fault, remedy, environment=target.name)]
    return []


def _slow_wheel_problems(request: Request, survey: Survey) -> list[Problem]:
    """A Lite wheel without XNNPACK is right, so it keeps its id. The same recipe now gives a much faster one."""
    settings = request.target.settings
    manifest = survey.manifests.get(request.recipe.id) if request.recipe and settings.source == "debian" else None
    if not (manifest and manifest["built"]) or settings.refresh or WITHOUT_XNNPACK in settings.bazel_flags:
        return []
    libraries = [library["name"] for library in manifest["built"].get("libraries") or ()]
    if WITHOUT_XNNPACK not in manifest["built"]["command"] and (not libraries or "XNNPACK" in libraries):
        return []
    message = f"Wheel {manifest['id'][:16]} was built without XNNPACK, Lite's fast kernels, and is worth rebuilding."
    first = "Gather the bundle again, run `tffleet clean --older-than 0`, and then" if settings.bundle else "Run"
    remedy = f"{first} `tffleet build -e tf_refresh=true` once."
    return [Problem("warning", "worth-rebuilding", message, remedy, environment=request.target.name)]


def _admitted(requests: Iterable[Request], problems: Iterable[Problem]) -> list[Request]:
    refused = {(problem.host, problem.environment) for problem in problems if problem.severity == "error"}
    return [r for r in requests if refused.isdisjoint([(r.target.host, None), (r.target.host, r.target.name)])]


def _named(problems: Iterable[Problem]) -> list[Problem]:
    """Make each message name its environment, unless that is the default one."""

    def named(problem: Problem) -> Problem:
        if problem.environment in (None, DEFAULT_ENVIRONMENT) or problem.message.startswith("In environment"):
            return problem
        return replace(problem, message=f"In environment {problem.environment!r}: {problem.message}")

    return list(dict.fromkeys(map(named, problems)))


def _for_hosts_that_are_off(survey: Survey) -> list[Request]:
    """Return the requests of hosts that are off. Their wheels are built from stored facts, and wait for them."""
    source = Requests(survey)
    requests = [request for host in survey.hosts if host in survey.remembered for request in source.of(host)[0]]
    return [
        request
        for request in requests
        if request.recipe
        and not any(
            problem.severity == "error" and problem.cause not in request.target.settings.skip_checks
            for problem in target_problems(request.recipe, request.release, survey.known(request.target.host))
        )
    ]


def _damage_warnings(targets: Iterable[Target], survey: Survey) -> list[Problem]:
    remedy = "`tffleet build` fetches or makes it again."
    return [
        Problem("warning", "wheel-damaged", f"The wheelhouse's copy of {key[:16]} is damaged.", remedy, target.host)
        for target in targets
        for key in (target.id, target.build)
        if key and key in survey.damaged and key not in survey.manifests
    ]


def _plan_builds(
    requests: Sequence[Request], admitted: Sequence[Request], survey: Survey, purpose: Purpose, forecast: Forecast
) -> list[Planned]:
    demands: dict[str, Demand] = {}
    for request in requests:
        if request.recipe:
            demand = demands.setdefault(request.recipe.id, Demand({}, request.release))
            demand.recipes.setdefault(request.target.host, request.recipe)
    cached = {key for key, demand in demands.items() if key in survey.manifests and not demand.refresh}
    wanted = {request.recipe.id for request in admitted if request.recipe}
    builders = Builders(survey)
    spared = set() if purpose == Purpose.PROVISION else cached
    if purpose == Purpose.ROLLOUT:
        cached = set(survey.manifests)
        choices = {key: choice for key in demands.keys() - cached if (choice := builders.begun(demands[key]))}
    else:
        choices = builders.choose([demand for key, demand in demands.items() if key not in spared and key in wanted])
        # Builds that will not run must not take a builder's time from those that will.
        choices |= builders.choose([demand for key, demand in demands.items() if key not in spared | wanted])
    planned = []
    for key, demand in demands.items():
        choice = choices.get(key) or Choice(None, "it is in the wheelhouse" if key in cached else "it is not built yet")
        item = plan_build(demand, choice, key in cached, survey)
        item = replace(item, build=forecast.of(item.build, demand, choice.part))
        ordered = key in wanted and (purpose != Purpose.ROLLOUT or choice.state is BuildState.DONE)
        planned.append(item if ordered else replace(item, order=None))
    return planned


def _orders_for_tools(
    requests: Sequence[Request], orders: Sequence[Order], survey: Survey
) -> tuple[list[Order], list[Problem]]:
    """Make an order, for its tools alone, for each host that may build its own wheel and was not chosen to."""
    builders, given = Builders(survey), {(order["id"], order["builder"]) for order in orders}
    more: list[Order] = []
    warnings = []
    for request in requests:
        host, recipe = request.target.host, request.recipe
        if recipe and (recipe.id, host) not in given:
            given.add((recipe.id, host))
            demand = Demand({host: recipe}, request.release)
            choice = builders.own(demand, host)
            item = plan_build(demand, choice, False, survey)
            if item.order and not item.refused:
                more.append({**item.order, "key": f"{recipe.id}@{host}"})
            elif not choice.builder:
                message = f"This host gets no build tools: it {choice.reason}."
                warnings.append(Problem("warning", "no-builder", message, "Its wheel is built elsewhere.", host))
    return more, warnings


def _placement(request: Request, survey: Survey) -> Placement:
    target, facts = request.target, survey.facts.get(request.target.host)
    package, python = target.settings.package, target.python["version"]
    try:
        stock = stock_wheel_runs(request.release, package, facts, python) if facts else None
    except FleetError:
        stock = None
    cpu = request.cpu.name if request.cpu else None
    wheel = None if target.settings.pin else target.settings.wheel
    where = (target.host, target.name, target.id, cpu, stock, target.python["path"], target.build)
    placement = Placement(*where, wheel, request.reason)
    installed = survey.installed(target.host, target.name)
    live = installed["live"] if installed else None
    if live:
        placement = replace(placement, live=live["id"] or STOCK, live_version=live["version"])
    if target.binding_holds and target.id is None:  # it stays as it is
        placement = replace(placement, id=live and live["id"], version=placement.live_version)
    else:
        placement = replace(placement, version=version_of(target, survey.described))
    return replace(placement, hold=target.binding_holds.holds[0].shown()) if target.binding_holds else placement
