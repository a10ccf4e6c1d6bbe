"""What users get beside a live build: launchers, tffleet-venv, a modulefile and a kernel.

None of these names a build, so the pointer alone switches them. Every step here can be repeated.
"""

import contextlib
import os
from concurrent.futures import ThreadPoolExecutor
from typing import Dict, Iterator, List, Optional, Sequence

from ..errors import FleetError
from ..files import matching, text_of
from ..home import Home
from ..records.install import Build
from ..records.users import Breakage, Offer, Pin, ScriptTrial, Users
from ..storage import digest_of, remove_files, write_text
from . import kernels, modulefiles
from .launchers import VENV_MAKER, launchers_due, write_launchers
from .layout import OWN_PREFIX, Interpreter, Place, pointers_in, site_of
from .offer_files import defaults_due, is_misread, obstacle_to, own_among, remove_own
from .offer_record import HostOffer, OfferRecord, read_record, record_path, write_record
from .owners import as_admin, in_environment, is_out_of_bounds, reaching
from .refit import origins_in, refit, refit_due
from .resident import compatibility, registry
from .resident.distributions import versions_in
from .stock import remove_stock_leftovers
from .trial import added_to, try_out
from .venvs import close_registry, needed_by, open_registry, pinned_by, registry_is_open, venvs_in


class Trial:
    """Filled in when `trying_out` ends."""

    def __init__(self) -> None:
        self.broken: List[Breakage] = []  # users' packages that do not import with the build
        self.breaks_more = False  # than the live build does
        self.remarks: List[str] = []
        self.scripts: Optional[ScriptTrial] = None


@contextlib.contextmanager
def trying_out(
    place: Place, interpreter: Interpreter, build: Build, extras: Sequence[str], elsewhere: Optional[ScriptTrial]
) -> Iterator[Trial]:
    """Around a verification, so that the two run side by side."""
    refit(build["folder"])
    record, trial = read_record(interpreter), Trial()
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(try_out, build, place.kind, interpreter, extras, _known_breakages(record), elsewhere)
        yield trial
        tried = running.result()
    record["trials"][build["folder"]] = tried.findings
    with in_environment(place):
        write_record(interpreter, record)
    trial.broken, trial.breaks_more, trial.remarks = tried.findings["broken"], tried.breaks_more, tried.remarks
    trial.scripts = {"scripts": tried.findings["scripts"], "added": tried.findings["added"]}


def breakage_text(breakage: Breakage) -> str:
    return compatibility.breakage_text(**breakage)


def refuse_obstacles(place: Place, interpreter: Interpreter, build: Build, offer: Optional[Offer]) -> None:
    if offer is None:
        return
    for path, text in _texts(_host_offer(offer, place, interpreter, build), place, interpreter, build).items():
        with reaching(path):
            obstacle = obstacle_to(path, text, interpreter)
        if obstacle:
            raise obstacle


def make_offer(place: Place, interpreter: Interpreter, live: Build, offer: Optional[Offer] = None) -> bool:
    """Returns whether anything changed.

    Without `offer`, this host's last one is fitted to `live`, as far as nothing is in the way: no modulefile may
    keep a rollback from ending.
    """
    refuse_obstacles(place, interpreter, live, offer)
    changed = False
    if live["id"]:
        changed = _refit_all(place.store, live) or not registry_is_open(place.store)
        open_registry(place.store)
    with in_environment(place):
        return _write_offer(place, interpreter, live, offer) or changed


def _write_offer(place: Place, interpreter: Interpreter, live: Build, offer: Optional[Offer]) -> bool:
    record, is_from_inventory = read_record(interpreter), offer is not None
    record["sites"], record["store"], record["package"] = interpreter.sites, place.store.root, live["package"]
    record["identities"][os.uname().nodename], record["successor"] = registry.machine_identity(), None
    if live["id"]:
        if _needs_trial(record, live, interpreter):
            tried = try_out(live, place.kind, interpreter, [], _known_breakages(record))
            record["trials"][live["folder"]] = tried.findings
        earlier = [build for build in record["generations"] if build["folder"] != live["folder"]]
        record["generations"] = [*earlier, _pin(live)]
        record["supplied"] = sorted({*record["supplied"], *versions_in(site_of(live["folder"]))})
    changed = write_record(interpreter, record)
    changed |= write_launchers(live, interpreter)
    changed |= _name_successor(place, interpreter)
    remove_stock_leftovers(interpreter, live)
    origins = _origins_of_our_pip(interpreter)
    remove_files(*origins)
    old = record["hosts"].get(os.uname().nodename)
    offer = offer or (old["offer"] if old else None)
    if offer:
        new = record["hosts"][os.uname().nodename] = _host_offer(offer, place, interpreter, live)
        if old and new["kernels"] and old["offer"]["name"] == offer["name"]:
            new["kernels"] += [
                path for path in old["kernels"] if kernels.is_in_another_home(path) and path not in new["kernels"]
            ]
        remove_own([path for path in _paths(old) if path not in _paths(new)], interpreter.prefix)
        changed |= write_record(interpreter, record)  # first, so that no file is written and then forgotten
        for path, text in _texts(new, place, interpreter, live).items():
            if is_from_inventory or not is_out_of_bounds(path, interpreter.prefix):
                changed |= _write_offered(path, text, interpreter)
    return changed or bool(origins)


def _write_offered(path: str, text: str, interpreter: Interpreter) -> bool:
    with reaching(path):
        if obstacle_to(path, text, interpreter):
            return False
        changed = write_text(path, text)
        for beside, defaults in defaults_due(None if kernels.is_kernel(path) else path).items():
            changed |= write_text(beside, defaults)
        return changed


def _refit_all(store: Home, live: Build) -> bool:
    """Pinned venvs start from earlier installs. The live one comes last, as the probe looks only at that."""
    for folder in matching(os.path.realpath(store.installs), "*-*"):
        with contextlib.suppress(FleetError, OSError):
            if folder != live["folder"]:
                refit(folder)
    return refit(live["folder"])


def _earlier_sites(place: Place, interpreter: Interpreter) -> List[str]:
    """Return the site-packages folders that an upgrade of the environment's Python has left behind."""
    sites = map(os.path.dirname, pointers_in(place) if place.kind in OWN_PREFIX else [])
    return [site for site in sites if os.path.realpath(site) != os.path.realpath(interpreter.sites[0])]


def _name_successor(place: Place, interpreter: Interpreter) -> bool:
    """Tell the venvs that were made for an earlier Python how to follow."""
    changed = False
    for site in _earlier_sites(place, interpreter):
        earlier = interpreter._replace(sites=[site])
        record = read_record(earlier)
        record["successor"] = {"python": interpreter.version, "maker": os.path.join(interpreter.scripts, VENV_MAKER)}
        changed |= write_record(earlier, record)
    return changed


def withdraw_offer(place: Place, interpreter: Interpreter, check_mode: bool) -> bool:
    """Remove all that `make_offer` wrote, and return whether there was any."""
    recorded = _paths(read_record(interpreter)["hosts"].get(os.uname().nodename))
    with in_environment(place, check_mode):
        own = own_among(recorded, interpreter.prefix)
    found = bool(own or launchers_due(None, interpreter)) or os.path.exists(record_path(interpreter))
    if not check_mode:
        close_registry(place.store, interpreter.sites[0])
        with in_environment(place):
            write_launchers(None, interpreter)
            remove_own(own, interpreter.prefix)
            remove_files(record_path(interpreter))
    return found


def read_users(place: Place, live: Optional[Build]) -> Optional[Users]:
    interpreter = place.interpreter
    if interpreter is None:
        return None
    record = read_record(interpreter)
    entry = record["hosts"].get(os.uname().nodename)
    venvs, earlier = venvs_in(place.store), _earlier_sites(place, interpreter)
    sites = [interpreter.sites[0], *earlier]
    return {
        "offer": entry["offer"] if entry and live and _is_in_place(entry, place, interpreter, live) else None,
        "files": _paths(entry),
        "stale": live is not None and _is_stale(record, place, interpreter, live),
        "added": added_to(interpreter),
        "venvs": [venv for venv in venvs if venv["environment"] == interpreter.sites[0] and not venv["pin"]],
        "installs": {
            os.path.basename(path): versions_in(site_of(path)) for path in matching(place.store.installs, "*")
        },
        "broken": {os.path.basename(folder): findings["broken"] for folder, findings in record["trials"].items()},
        "supplied": record["supplied"],
        "pinned_venvs": [venv for venv in venvs if venv["environment"] in sites and venv["pin"]],
        "pinned": sorted(pinned_by(venvs)),
        "needed": sorted(needed_by(venvs, place.store)),
        "stranded": [venv["path"] for venv in venvs if venv["environment"] in earlier and not venv["pin"]],
        "former_names": registry.former_names(record),
    }


def _is_in_place(entry: HostOffer, place: Place, interpreter: Interpreter, live: Build) -> bool:
    texts = {**_texts(entry, place, interpreter, live), **defaults_due(entry["modulefile"])}
    has_kernel = bool(entry["kernels"]) == _gets_kernel(entry["offer"], interpreter, live)
    is_written = all(text_of(path) == text for path, text in texts.items())
    return has_kernel and is_written and not is_misread(entry["modulefile"])


def _is_stale(record: OfferRecord, place: Place, interpreter: Interpreter, live: Build) -> bool:
    if live["id"] and (
        record["generations"][-1:] != [_pin(live)]
        or os.uname().nodename not in record["identities"]
        or refit_due(live["folder"])
        or _needs_trial(record, live, interpreter)
        or not registry_is_open(place.store)
    ):
        return True
    return bool(launchers_due(live, interpreter))


def _needs_trial(record: OfferRecord, live: Build, interpreter: Interpreter) -> bool:
    """Also when users have changed their packages, which may have mended what was broken."""
    findings = record["trials"].get(live["folder"])
    return findings is None or bool(findings["broken"] and findings["added"] != digest_of(added_to(interpreter)))


def _known_breakages(record: OfferRecord) -> List[Breakage]:
    findings = record["trials"].get(record["generations"][-1]["folder"]) if record["generations"] else None
    return findings["broken"] if findings else []


def _pin(build: Build) -> Pin:
    return {"folder": build["folder"], "version": build["version"], "libraries": build["libraries"]}


def _origins_of_our_pip(interpreter: Interpreter) -> List[str]:
    return [path for path in origins_in(interpreter.sites[0], "pip") if "/wheels/" in text_of(path)]


def _gets_kernel(offer: Offer, interpreter: Interpreter, live: Build) -> bool:
    """An earlier build may lack ipykernel."""
    sites = [site_of(live["folder"]), *interpreter.sites]
    return offer["kernel"] and any("ipykernel" in versions_in(site) for site in sites)


def _host_offer(offer: Offer, place: Place, interpreter: Interpreter, live: Build) -> HostOffer:
    folder, name = offer["modulefiles"], offer["name"]
    gets_kernel = _gets_kernel(offer, interpreter, live)
    with as_admin():  # whose home and rights decide on the paths
        return {
            "offer": offer,
            "modulefile": modulefiles.modulefile_path(folder, live["package"], name) if folder else None,
            "kernels": kernels.kernel_paths(name, place.kind, interpreter) if gets_kernel else [],
        }


def _paths(entry: Optional[HostOffer]) -> List[str]:
    return [*filter(None, [entry["modulefile"]]), *entry["kernels"]] if entry else []


def _texts(entry: HostOffer, place: Place, interpreter: Interpreter, live: Build) -> Dict[str, str]:
    package, name = live["package"], entry["offer"]["name"]
    own = [path for path in entry["kernels"] if not kernels.is_in_another_home(path)]
    texts = dict.fromkeys(own, kernels.kernel_text(package, name, interpreter))
    if entry["modulefile"]:
        texts[entry["modulefile"]] = modulefiles.modulefile_text(
            package, name, place.kind, interpreter, bool(entry["kernels"])
        )
    return texts
