"""Sets an environment up for its users, with launchers, tffleet-venv, a modulefile and a kernel.

None of these names a generation, so the pointer alone switches them. Every step here can be repeated.
"""

import contextlib
import os
from typing import Dict, List, Optional, Set

from ..environment.layout import OWN_PREFIX, Interpreter, Place, pointers_in, site_of
from ..environment.owners import as_admin, as_admin_for, in_environment, is_out_of_bounds
from ..environment.stock import remove_stock_leftovers
from ..errors import FleetError
from ..files import matching, text_of
from ..home import Home
from ..records.install import Generation
from ..records.users import Pin, Users, UserSetup
from ..storage import digest_of, remove_files, write_text
from ..versions import numbers
from .embedded import registry
from .embedded.distributions import versions_in
from .embedded.scripts import files_in, launcher, launcher_changes
from .embedding import EMBEDDED, embedding_due, origins_in, renew_embedded
from .modulefiles_and_kernels import (
    defaults_due,
    is_in_another_home,
    is_kernel,
    is_misread,
    kernel_paths,
    kernel_text,
    modulefile_path,
    modulefile_text,
    obstacle_to,
    own_among,
    remove_own,
)
from .record import HostFiles, UsersRecord, read_record, record_path, write_record
from .trial import added_to, known_breakages, try_out
from .venvs import close_registry, needed_by, open_registry, pinned_by, registry_is_open, venvs_in

VENV_MAKER = "tffleet-venv"


def refuse_obstacles(
    place: Place, interpreter: Interpreter, generation: Generation, setup: Optional[UserSetup]
) -> None:
    if setup is None:
        return
    for path, text in _texts(
        _host_files(setup, place, interpreter, generation), place, interpreter, generation
    ).items():
        with as_admin_for(path):
            obstacle = obstacle_to(path, text, interpreter)
        if obstacle:
            raise obstacle


def set_up_users(place: Place, interpreter: Interpreter, live: Generation, setup: Optional[UserSetup] = None) -> bool:
    """Write all that users get beside the live generation, and return whether anything changed.

    Without `setup`, this host's last one is fitted to `live`, as far as nothing is in the way: no modulefile may keep a
    rollback from ending.
    """
    refuse_obstacles(place, interpreter, live, setup)
    changed = False
    if live["id"]:
        changed = _renew_all_embedded(place.store, live) or not registry_is_open(place.store)
        open_registry(place.store)
    with in_environment(place):
        return _write_setup(place, interpreter, live, setup) or changed


def _write_setup(place: Place, interpreter: Interpreter, live: Generation, setup: Optional[UserSetup]) -> bool:
    record, is_from_inventory = read_record(interpreter), setup is not None
    record["sites"], record["store"], record["package"] = interpreter.sites, place.store.root, live["package"]
    record["identities"][os.uname().nodename], record["successor"] = registry.machine_identity(), None
    if live["id"]:
        if _needs_trial(record, live, interpreter):
            tried = try_out(live, place.kind, interpreter, [], known_breakages(record))
            record["trials"][live["folder"]] = tried.findings
        earlier = [generation for generation in record["generations"] if generation["folder"] != live["folder"]]
        record["generations"] = [*earlier, _pin(live)]
        record["supplied"] = sorted({*record["supplied"], *versions_in(site_of(live["folder"]))})
    changed = write_record(interpreter, record)
    changed |= _write_launchers(live, interpreter)
    changed |= _name_successor(place, interpreter)
    remove_stock_leftovers(interpreter, live)
    origins = _origins_of_our_pip(interpreter)
    remove_files(*origins)
    old = record["hosts"].get(os.uname().nodename)
    setup = setup or (old["offer"] if old else None)
    if setup:
        new = record["hosts"][os.uname().nodename] = _host_files(setup, place, interpreter, live)
        if old and new["kernels"] and old["offer"]["name"] == setup["name"]:
            new["kernels"] += [
                path for path in old["kernels"] if is_in_another_home(path) and path not in new["kernels"]
            ]
        remove_own([path for path in _paths(old) if path not in _paths(new)], interpreter.prefix)
        changed |= write_record(interpreter, record)  # first, so that no file is written and then forgotten
        for path, text in _texts(new, place, interpreter, live).items():
            if is_from_inventory or not is_out_of_bounds(path, interpreter.prefix):
                changed |= _write_file(path, text, interpreter)
    return changed or bool(origins)


def _write_file(path: str, text: str, interpreter: Interpreter) -> bool:
    with as_admin_for(path):
        if obstacle_to(path, text, interpreter):
            return False
        changed = write_text(path, text)
        for beside, defaults in defaults_due(None if is_kernel(path) else path).items():
            changed |= write_text(beside, defaults)
        return changed


def _renew_all_embedded(store: Home, live: Generation) -> bool:
    """Pinned venvs start from earlier installs. The live one comes last, as the probe looks only at that."""
    for folder in matching(os.path.realpath(store.installs), "*-*"):
        with contextlib.suppress(FleetError, OSError):
            if folder != live["folder"]:
                renew_embedded(folder)
    return renew_embedded(live["folder"])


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


def remove_user_setup(place: Place, interpreter: Interpreter, check_mode: bool) -> bool:
    """Remove all that `set_up_users` wrote, and return whether there was any."""
    recorded = _paths(read_record(interpreter)["hosts"].get(os.uname().nodename))
    with in_environment(place, check_mode):
        own = own_among(recorded, interpreter.prefix)
    found = bool(own or _launchers_due(None, interpreter)) or os.path.exists(record_path(interpreter))
    if not check_mode:
        close_registry(place.store, interpreter.sites[0])
        with in_environment(place):
            _write_launchers(None, interpreter)
            remove_own(own, interpreter.prefix)
            remove_files(record_path(interpreter))
    return found


def read_users(place: Place, live: Optional[Generation]) -> Optional[Users]:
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


def _is_in_place(entry: HostFiles, place: Place, interpreter: Interpreter, live: Generation) -> bool:
    texts = {**_texts(entry, place, interpreter, live), **defaults_due(entry["modulefile"])}
    has_kernel = bool(entry["kernels"]) == _gets_kernel(entry["offer"], interpreter, live)
    is_written = all(text_of(path) == text for path, text in texts.items())
    return has_kernel and is_written and not is_misread(entry["modulefile"])


def _is_stale(record: UsersRecord, place: Place, interpreter: Interpreter, live: Generation) -> bool:
    if live["id"] and (
        record["generations"][-1:] != [_pin(live)]
        or os.uname().nodename not in record["identities"]
        or embedding_due(live["folder"])
        or _needs_trial(record, live, interpreter)
        or not registry_is_open(place.store)
    ):
        return True
    return bool(_launchers_due(live, interpreter))


def _needs_trial(record: UsersRecord, live: Generation, interpreter: Interpreter) -> bool:
    """Tell whether a trial is lacking, or users have changed their packages, which may have mended what was broken."""
    findings = record["trials"].get(live["folder"])
    return findings is None or bool(findings["broken"] and findings["added"] != digest_of(added_to(interpreter)))


def _pin(generation: Generation) -> Pin:
    return {"folder": generation["folder"], "version": generation["version"], "libraries": generation["libraries"]}


def _origins_of_our_pip(interpreter: Interpreter) -> List[str]:
    return [path for path in origins_in(interpreter.sites[0], "pip") if "/wheels/" in text_of(path)]


def _gets_kernel(setup: UserSetup, interpreter: Interpreter, live: Generation) -> bool:
    """Tell whether a kernel is wanted and can run. An earlier generation may lack ipykernel."""
    sites = [site_of(live["folder"]), *interpreter.sites]
    return setup["kernel"] and any("ipykernel" in versions_in(site) for site in sites)


def _host_files(setup: UserSetup, place: Place, interpreter: Interpreter, live: Generation) -> HostFiles:
    folder, name = setup["modulefiles"], setup["name"]
    gets_kernel = _gets_kernel(setup, interpreter, live)
    with as_admin():  # whose home and rights decide on the paths
        return {
            "offer": setup,
            "modulefile": modulefile_path(folder, live["package"], name) if folder else None,
            "kernels": kernel_paths(name, place.kind, interpreter) if gets_kernel else [],
        }


def _paths(entry: Optional[HostFiles]) -> List[str]:
    return [*filter(None, [entry["modulefile"]]), *entry["kernels"]] if entry else []


def _texts(entry: HostFiles, place: Place, interpreter: Interpreter, live: Generation) -> Dict[str, str]:
    package, name = live["package"], entry["offer"]["name"]
    own = [path for path in entry["kernels"] if not is_in_another_home(path)]
    texts = dict.fromkeys(own, kernel_text(package, name, interpreter))
    if entry["modulefile"]:
        texts[entry["modulefile"]] = modulefile_text(package, name, place.kind, interpreter, bool(entry["kernels"]))
    return texts


def _write_launchers(generation: Optional[Generation], interpreter: Interpreter) -> bool:
    """Bring the launchers up to date, and return whether anything changed."""
    changes = _launchers_due(generation, interpreter)
    for path, text in changes.items():
        if os.path.lexists(path):
            os.unlink(path)
        if text is not None:
            write_text(path, text, 0o755)
    return bool(changes)


def _launchers_due(generation: Optional[Generation], interpreter: Interpreter) -> Dict[str, Optional[str]]:
    def text_of(name: str) -> str:
        if name == VENV_MAKER:
            program = f"from {EMBEDDED}.venv_maker import main; main()"
            return launcher(interpreter.path, interpreter.sites[0], program)
        return launcher(interpreter.path, name)

    names: Set[str] = set()
    if generation and generation["id"]:
        findings = read_record(interpreter)["trials"].get(generation["folder"])
        names = files_in(os.path.join(site_of(generation["folder"]), "bin")) - set(
            findings["scripts"] if findings else ()
        )
        if makes_venvs(interpreter.version):
            names.add(VENV_MAKER)
    return launcher_changes(interpreter.scripts, names, text_of)


def makes_venvs(python: str) -> bool:
    return numbers(python) >= (3, 6)
