"""Decides which generation a venv gets here: its pin, the live one, or the one it has if that would break it."""

# This runs at every start of a user's Python, so it does without `typing`.
# ruff: noqa: ANN001, ANN201, ANN202
import json
import os
import zlib

from . import registry

MYPY = False
if MYPY:
    from typing import Any, Dict, List, Optional  # noqa: F401

    from ...records.users import Pin, Verdict  # noqa: F401

VERDICTS_FILE = "tffleet-builds.json"  # in the venv
_REMEMBERED = 16  # a shared home serves several kinds of machine


def environment_here(environments):
    # type: (List[Dict[str, Any]]) -> Optional[Dict[str, Any]]
    """Return the environment that this machine can see. Of several, prefer one that tffleet installed for it."""
    seen = [environment for environment in environments if os.path.isdir(environment["sites"][0])]
    own = [item for item in seen if len(seen) > 1 and registry.serves_this_host(registry.record_in(item["sites"][0]))]
    return next(iter(own + seen), None)


def pin_here(pins):
    # type: (List[Pin]) -> Optional[Pin]
    """A machine on which a pin was made gets only that one. Any other gets a pinned generation that it has too."""
    own = [pin for pin in pins if pin.get("host") == os.uname().nodename]
    return next(filter(is_there, own or pins), None)


def is_there(generation):
    # type: (Pin) -> bool
    return "site" in generation or os.path.isfile(os.path.join(site_of(generation), "_tffleet.py"))


def site_of(generation):
    # type: (Pin) -> str
    return generation.get("site") or os.path.join(generation["folder"], "site-packages")


def generations_for(sites, record):
    # type: (List[str], Dict[str, Any]) -> List[Pin]
    """Return what a venv that follows rollouts may get, the live one last. That may be a stock package."""
    generations = registry.generations_in(record)
    if os.path.exists(os.path.join(sites[0], "tffleet.pth")):
        return generations if generations and is_there(generations[-1]) else []
    generations = list(filter(is_there, generations))
    from .distributions import canonical, family_of, versions_in

    for site in sites if generations else ():
        for name, version in versions_in(site).items():
            if canonical(record["package"]) in family_of(name):
                folder, pip = (
                    os.path.join(site, f"{name}=={version}"),
                    os.path.join(generations[-1]["folder"], "installer"),
                )
                return [
                    *generations,
                    {"folder": folder, "version": version, "libraries": [], "site": site, "installer": pip},
                ]
    return []


def stamp_of(site):
    # type: (str) -> int
    """Return a number that changes with the names and versions of the packages in the folder."""
    return zlib.crc32(os.fsencode("/".join(sorted(name for name in os.listdir(site) if name.endswith("-info")))))


def verdict_on(venv, sites, generations, hint=None):
    # type: (str, List[str], List[Pin], Optional[str]) -> Verdict
    """Choose among `generations`, of which the last is the wanted one. `sites` begin with the venv's own.

    The verdict is kept until the wanted generation or the venv's packages change. `hint` is the folder of the
    generation that the venv had before it kept verdicts.
    """
    path, wanted, stamp = os.path.join(venv, VERDICTS_FILE), generations[-1], stamp_of(sites[0])
    past = registry.read(path).get("verdicts", [])  # type: List[Verdict]
    known = {generation["folder"]: generation for generation in generations}
    last = next((old for old in past if old["build"]["folder"] in known and is_there(old["build"])), None)
    if last and (last["wanted"], last["stamp"]) == (wanted["folder"], stamp):
        last["build"] = known[last["build"]["folder"]]  # its libraries may have moved
        return last
    had = known.get(last["build"]["folder"] if last else hint or "")
    verdict = {"wanted": wanted["folder"], "stamp": stamp, "build": had or wanted, "hidden": [], "broken": {}}  # type: Verdict
    try:
        _judge(verdict, venv, sites, wanted, [had] if had else generations[::-1])
    except OSError:  # with no verdict the venv stays where it is, and the next start tries again
        return verdict
    others = [old for old in past if old["build"]["folder"] not in known]
    registry.try_to_write(path, json.dumps({"format": registry.FORMAT, "verdicts": [verdict, *others][:_REMEMBERED]}))
    return verdict


def _judge(verdict, venv, sites, wanted, fallbacks):
    # type: (Verdict, str, List[str], Pin, List[Pin]) -> None
    from .compatibility import Judge

    judge, chosen = Judge(os.path.join(venv, "bin", "python"), sites), wanted
    for generation in (generation for generation in fallbacks if generation != wanted and is_there(generation)):
        verdict["broken"] = judge.broken_by(wanted, generation)
        if verdict["broken"]:
            chosen = generation
            break
    verdict["build"], verdict["hidden"] = chosen, judge.hidden_modules(chosen)


def expire_verdicts(venv):
    # type: (str) -> None
    """Make the next start judge again, from the generation that the venv has."""
    path = os.path.join(venv, VERDICTS_FILE)
    verdicts = [dict(old, stamp=-1) for old in registry.read(path).get("verdicts", [])]
    registry.write(path, json.dumps({"format": registry.FORMAT, "verdicts": verdicts}))
