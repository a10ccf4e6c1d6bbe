"""All that is known of each build: from the plan, the wheelhouse, its builder and earlier runs."""

from collections.abc import Sequence
from typing import Any

from ....module_utils.home import Home
from ....module_utils.records.facts import build_home_of
from ...build.collector import outcome_of
from ...planning.plan import Plan
from ...planning.survey import Survey
from ...wheelhouse.front_page import compiler_flags, cuda_in_words, describe
from .sources import Past, Row

AT_HAND = ("built", "adopted")
UNDER_WAY = ("running", "queued")
UNTRIED = "not in the wheelhouse"
# Of several builders' tries, the first of these has the last word.
_PRECEDENCE = (*UNDER_WAY, "done", "interrupted", "failed", "cancelled")


def builds_of(hosts: Sequence[Row], plan: Plan, survey: Survey, past: Past) -> dict[str, Row]:
    """Those that a host wants or has, that the wheelhouse holds, or that a builder has."""
    tries: dict[str, list[Row]] = {}
    for builder, facts in survey.facts.items():
        for key, status in facts["builds"].items():
            tries.setdefault(key, []).append({**status, "id": key, "builder": builder, "home": build_home_of(facts)})
    ids = {key for host in hosts for key in (host["wanted"], host["installed"]) if key} | survey.manifests.keys()
    ids |= {key for key, own in tries.items() if any(status["state"] != "done" for status in own)}
    return {key: _build(key, hosts, plan, survey, past, tries.get(key, [])) for key in sorted(ids)}


def _build(key: str, hosts: Sequence[Row], plan: Plan, survey: Survey, past: Past, tries: list[Row]) -> Row:
    manifest = survey.manifests.get(key)
    built = describe(manifest, survey.manifests)["built"] if manifest else None
    status = min(tries, key=lambda status: [*_PRECEDENCE, status["state"]].index(status["state"]), default={})
    failure = _failure(status, past.builds.get(key))
    state = "built" if built else "adopted" if manifest else "failed" if failure else status.get("state", UNTRIED)
    log, tail = _log(key, status, past)
    return {
        "id": key,
        **_description(key, hosts, plan, survey),
        "state": state,
        "builder": built["builder"] if built else (failure or status).get("builder"),
        "finished": built and built["finished"],
        "duration": built and built["duration"],
        "actions": built and built["actions"],
        "built": built,
        "hosts": list(dict.fromkeys(host["host"] for host in hosts if host["wanted"] == key)),
        "progress": _progress(status) if status and not failure and not manifest else None,
        "failure": failure and failure | {"tail": tail},
        "log": past.logs.get(key) if manifest and not failure else log,
    }


def _log(key: str, status: Row, past: Past) -> tuple[str | None, str | None]:
    """Where the log of the last try is, and its end. The one that a run has collected may be of an earlier try."""
    collected, remembered = (past.logs.get(key), past.tails.get(key)), past.builds.get(key)
    given_up = remembered and remembered["step"] is not None and status.get("state") not in UNDER_WAY
    if not status or given_up or (status.get("tail") and status["tail"] == collected[1]):
        return collected
    return f"{status['builder']}:{Home(status['home']).build(key).log}", status.get("tail")


def _failure(status: Any, remembered: Any) -> Row | None:
    """The last try's. A run that lost its builder calls the build failed, while the builder goes on with it."""
    state = status.get("state")
    lost = bool(remembered) and remembered["cause"] == "unreachable" and remembered["step"] is None and bool(status)
    if remembered and not lost and state not in UNDER_WAY and not _was_tried_again(status, remembered):
        queued = _progress(status if remembered["step"] is None else {})
        known = {name: remembered[name] for name in ("builder", "at", "cause", "message", "remedy")}
        return queued | known | {"step": remembered["step"] or queued["step"]}
    if state != "failed":
        return None
    outcome = outcome_of(status)
    told = {"cause": outcome.cause, "message": outcome.message, "remedy": outcome.remedy}
    return _progress(status) | told | {"builder": status["builder"], "at": None}


def _was_tried_again(status: Any, remembered: Any) -> bool:
    """Whether a try that this controller did not see, such as another admin's, has failed in another way since."""
    if remembered["step"] is not None or status.get("state") != "failed":
        return False
    return outcome_of(status).message.partition("\n")[0] not in remembered["message"]


def _progress(status: Row) -> Row:
    return {name: status.get(name) for name in ("step", "done", "total", "elapsed", "left", "resumes")}


def _description(key: str, hosts: Sequence[Row], plan: Plan, survey: Survey) -> Row:
    extended = next((target for target in plan.targets if target.id == key != target.build and target.build), None)
    for build in plan.builds:
        if build.id == (extended.build if extended else key):
            details = [build.cpu, build.python and f"Python {build.python}", *build.features]
            details += extended.settings.extras if extended else ()
            flags = compiler_flags(build.command) or build.cpu_flags or []
            return _described(
                f"{build.package} {build.version}", details, flags, cuda_in_words(build.recipe.get("cuda"))
            )
    if manifest := survey.manifests.get(key):
        wheel = describe(manifest, survey.manifests)
        details = [wheel["cpu"], wheel["python"] and f"Python {wheel['python']}", *wheel["options"]]
        name = f"{manifest['package']} {manifest['version']}"
        return _described(name, details + wheel["extra_packages"], wheel["flags"], wheel["cuda"])
    if versions := [row["version"] for row in hosts if row["installed"] == key and row["version"]]:
        return _described(f"Version {versions[0]}", ["not in the wheelhouse"], [], None)
    adopted = (adoption.wheel.rpartition("/")[2] for adoption in plan.adoptions if adoption.id == key)
    return _described(next(adopted, "Unknown wheel"), [], [], None)


def _described(wheel: str, details: Sequence[str | None], flags: Sequence[str], cuda: str | None) -> Row:
    return {"wheel": wheel, "details": list(filter(None, details)), "flags": list(flags), "cuda": cuda}
