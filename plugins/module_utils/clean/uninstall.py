"""Takes tffleet out of an environment, and off a host."""

import contextlib
import os
import re
from typing import Dict, Iterator, List, Optional, Sequence

from ..bundle.layout import bundling_folder, deliveries_folder
from ..environment.drift import clear_broken_mark
from ..environment.generations import generations_of
from ..environment.layout import (
    OWN_PREFIX,
    POINTER_FILE,
    SCRATCH_PREFIX,
    Interpreter,
    Place,
    known_stores,
    note_of,
    noted_stores,
    pip_line_file,
    pointers_in,
    wheels_folder,
)
from ..environment.owners import as_admin, as_admin_for, in_environment
from ..environment.state import locked_state, new_event, remove_state, states_in, write_state
from ..environment.stock import ASIDE, PACKAGES, aside_generation, bring_back, find_stock, plain_generation
from ..errors import FleetError
from ..files import is_inside, matching, text_of
from ..home import Home
from ..install.failures import stop_if_gone
from ..install.usage import installs_in_use, running_from
from ..records.install import Action, State
from ..records.users import Venv
from ..storage import remove_files
from ..users.embedded.registry import USERS_FILE
from ..users.modulefiles_and_kernels import own_among, remove_own
from ..users.user_setup import remove_user_setup
from ..users.venvs import needed_by, pinned_by, present_venvs
from .builder import BEING_PREPARED, build_files, clean_tools, own_builds, why_busy
from .cleanup import REMOVING, Cleanup
from .host import libraries_of, own_installs, own_wheels, python_mentions

# What a new venv holds, with pip.
_OF_A_VENV = re.compile(
    r"pyvenv\.cfg|\.gitignore|CACHEDIR\.TAG|\.lock|lib/tffleet/.*|lib/python2\.7/[^/]+"
    r"|bin/(python|pip|wheel|easy_install|[Aa]ctivate)[-\d.]*(\.(csh|fish|ps1|nu|xsh)|_this\.py)?"
    r"|lib/python[\d.]+/site-packages/("
    r"(pip|setuptools|wheel|pkg_resources|_distutils_hack|__pycache__)(-[^/]+\.dist-info)?/.*"
    r"|(pip|setuptools|wheel)-[^/]+\.virtualenv|(_virtualenv|easy_install|distutils-precedence)\.(pyc?|pth)"
    rf"|\.lock|{re.escape(POINTER_FILE)}|{re.escape(USERS_FILE)})"
)


class FullCleanup(Cleanup):
    """This cleanup spares nothing for its age."""

    def is_old(self, path: str, at_least: float = 0) -> bool:
        return True


class Uninstall:
    """Uninstalls on one host. In check mode, `leaving` are the paths of other environments that are as good as gone.

    `spared` names the installs that venvs on other hosts are pinned to.
    """

    def __init__(self, home: Home, leaving: Sequence[str], check_mode: bool, spared: Sequence[str] = ()) -> None:
        self.cleanup = FullCleanup(0, check_mode)
        self.changed = False
        self.stays = False  # the environment's folder does
        self._home, self._leaving = home, dict.fromkeys(leaving, 0)
        self._spared = set(spared)
        self._venvs: Dict[str, List[Venv]] = {}

    def environment(
        self, name: str, place: Place, by: str, user_files: Sequence[str] = (), if_new: bool = False
    ) -> None:
        """Uninstall one environment, with this host's `user_files`.

        `if_new` spares one that has ever had a generation.
        """
        self._leaving[place.path] = 0
        with locked_state(place, self.cleanup.check_mode) as state:
            if if_new and (state["live"] or state["staged"] or state["history"]):
                return
            if not (state["live"] or os.path.exists(place.state_file) or state["history"]):
                self._remove_user_files(place, user_files)
                return
            stop_if_gone()
            self._remove_user_files(place, user_files)
            self._detach(name, place, state, by)
            own = [
                generation["folder"]
                for generation in state["earlier"]
                if is_inside(generation["folder"], place.store.installs)
            ]
            pinned = pinned_by(self._venvs_in(place.store)) | self._spared
            busy = running_from(own) | {folder for folder in own if os.path.basename(folder) in pinned}
            kept = self._remove_installs(place.store, own)
            reason = self._why_it_stays(place, state, bool(busy or (kept and place.store.root != self._home.root)))
            self.stays = place.kind in OWN_PREFIX and reason is not None
            if self.stays:
                self.cleanup.note(f"{place.path} stays, as {reason}.")
            elif place.kind in OWN_PREFIX:
                self._remove_folder(place)
            # Whatever is left must not be forgotten: a later uninstall takes it, and `clean` spares its Python.
            uses_tools = self.stays and any(self._home.tools + "/" in text for text in python_mentions(place.path))
            if not (kept or busy or uses_tools):
                self._forget(place)

    def home(self, staying: Sequence[str]) -> None:
        """Remove tf_home, except for the Pythons that the `staying` environments need."""
        home, cleanup = self._home, self.cleanup
        with contextlib.ExitStack() as locks:
            self._refuse_while_busy(locks)
            stop_if_gone()
            if not cleanup.check_mode:  # else the environments have counted them
                self._remove_installs(home, own_installs(home))
            for folder in build_files(home):
                cleanup.remove("build files", folder)
            for path in matching(home.root, "pip-install-*.txt", ".adopting-*", REMOVING + "*"):
                cleanup.remove("temporary files", path)
            damaged = [path for path, store in noted_stores(home).items() if not store]
            damaged += [path for path, states in states_in(home).items() if not states]
            if damaged:
                cleanup.note(f"Tools stay, as {damaged[0]} is damaged, and its environment may use them.")
            else:
                pinned = [
                    path
                    for store in known_stores(home, [])
                    for path in libraries_of(
                        store, [os.path.join(store.installs, name) for name in self._spared], self._venvs_in(store)
                    )
                ]
                clean_tools(home, [*pinned, *(text for path in staying for text in python_mentions(path))], cleanup)
        if not cleanup.check_mode:
            _prune(home)
            left = [os.path.basename(path) for path in matching(home.root, "*")]
            if left:
                cleanup.note(f"{home.root} stays, with {', '.join(left)}.")

    def _detach(self, name: str, place: Place, state: State, by: str) -> None:
        """Give users back what they had before, and record that nothing is live."""
        attached = bool(state["live"] or state["staged"] or pointers_in(place))
        self.changed |= attached
        interpreters = list(_interpreters(place, state))
        for interpreter in interpreters:
            with in_environment(place, self.cleanup.check_mode):
                self._put_back(interpreter)
            self._withdraw(place, interpreter)
        if attached:
            state["history"].append(new_event(Action.UNINSTALLED, None, by))
        state["earlier"] = [
            generation
            for generation in (*generations_of(state), *generations_of(state["change"] or {}))
            if generation["id"]
        ]
        state["live"] = state["previous"] = state["staged"] = state["change"] = state["hold"] = None
        state["rejected"], state["keep"], state["making"] = [], 1, False
        if self.cleanup.check_mode:
            return
        with in_environment(place):
            remove_files(*(interpreter.pointer for interpreter in interpreters))
        clear_broken_mark(self._home, place)
        with contextlib.suppress(OSError), as_admin():
            os.unlink(pip_line_file(self._home, os.path.basename(name)))
        with contextlib.suppress(OSError):  # a full disk is a good reason to uninstall
            write_state(place, state)

    def _remove_user_files(self, place: Place, user_files: Sequence[str]) -> None:
        """Remove this host's modulefile and kernels.

        A host that shares the environment may have removed its record of them.
        """
        prefix = _prefix_of(place)
        self.changed |= bool(own_among(user_files, prefix))
        if not self.cleanup.check_mode:
            remove_own(user_files, prefix)

    def _withdraw(self, place: Place, interpreter: Interpreter) -> None:
        provisioned = is_inside(interpreter.path, self._home.tools)
        python = f" It needs the Python in {self._home.tools}, which `clean` and `--all` remove." if provisioned else ""
        for venv in self._venvs_in(place.store):
            if venv["environment"] == interpreter.sites[0] and not venv["pin"]:
                self.cleanup.note(
                    f"The venv {venv['path']} keeps its own packages, and loses the environment's.{python}"
                )
        self.changed |= remove_user_setup(place, interpreter, self.cleanup.check_mode)

    def _put_back(self, interpreter: Interpreter) -> None:
        for site, package in ((site, package) for site in interpreter.sites for package in PACKAGES):
            slots = (aside_generation(site, package, slot) for slot in ("previous", "displaced"))
            aside = [generation for generation in slots if generation]
            present = find_stock(interpreter.sites, package)
            # An interrupted move has brought back the metadata alone.
            halfway = plain_generation(os.path.join(site, ASIDE, "previous"), package, "")
            if present and not os.path.isdir(os.path.join(site, package)) and not self.cleanup.check_mode:
                bring_back(halfway, interpreter)
            if aside and not present:
                stock = aside.pop(0)
                self.changed = True
                self.cleanup.note(
                    f"The stock {package} {stock['version']} {'comes' if self.cleanup.check_mode else 'is'} back."
                )
                if not self.cleanup.check_mode:
                    bring_back(stock, interpreter)
            for generation in aside:
                self.cleanup.note(f"Another {package}, {generation['version']}, stays in {generation['folder']}.")
            if not self.cleanup.check_mode:
                _remove_empty_folders(os.path.join(site, ASIDE))

    def _remove_installs(self, store: Home, folders: List[str]) -> List[str]:
        """Remove the installs that nothing needs. Return those that stay, though no environment has them."""
        others = [
            path for path, states in states_in(store).items() if not states or not self._leaves(states[0]["path"])
        ]
        if not others:
            folders = [*own_installs(store), *matching(store.installs, SCRATCH_PREFIX + "*", REMOVING + "*")]
            for folder in own_wheels(store):
                self.cleanup.remove("caches", folder)
        venvs = self._venvs_in(store)
        leaving = tuple(os.path.join(path, "") for path in self._leaving)
        staying = [v for v in venvs if not (v["environment"] + "/").startswith(leaving)]
        for_venvs = pinned_by(venvs) | needed_by(staying, store) | self._spared
        used = set(map(os.path.realpath, installs_in_use(store, self._leaving, for_venvs)))
        running = running_from(folders)
        kept = [folder for folder in folders if os.path.realpath(folder) in used and (folder in running or not others)]
        for folder in dict.fromkeys(folders):
            if os.path.realpath(folder) not in used:
                self.cleanup.remove("installs", folder)
            elif folder in kept:
                why = "a process uses it" if folder in running else "a user's venv or another environment may need it"
                self.cleanup.note(f"{folder} stays, as {why}.")
        return kept

    def _venvs_in(self, store: Home) -> List[Venv]:
        if store.root not in self._venvs:
            self._venvs[store.root] = present_venvs(store, self.cleanup.check_mode)
        return self._venvs[store.root]

    def _leaves(self, path: str) -> bool:
        return os.path.realpath(path) in map(os.path.realpath, self._leaving)

    def _why_it_stays(self, place: Place, state: State, in_use: bool) -> Optional[str]:
        if place.kind not in OWN_PREFIX or not os.path.isdir(place.path):
            return None
        if not state["made"]:
            return "tffleet has no record of having made it"
        if in_use or any(place.path + "/bin/" in text_of(path) for path in matching("/proc", "[0-9]*/cmdline")):
            return "it is in use"
        if place.kind == "conda":
            return "it is conda's to remove"
        foreign = next(_users_files(place.path), None)
        return foreign and f"it holds users' files, such as {foreign}"

    def _remove_folder(self, place: Place) -> None:
        """Empty the environment's folder.

        It may itself have to stay, as a mount point or where this user cannot write.
        """
        with in_environment(place, self.cleanup.check_mode):
            for path in matching(place.path, "*", ".*"):
                self.cleanup.remove("environments", path)
        if not self.cleanup.check_mode:
            with contextlib.suppress(OSError), as_admin_for(os.path.dirname(place.path)):
                os.rmdir(place.path)

    def _forget(self, place: Place) -> None:
        self.changed = True
        if self.cleanup.check_mode:
            return
        remove_state(place)
        if place.store.root != self._home.root and not states_in(place.store):
            _prune(place.store)
            with contextlib.suppress(OSError), as_admin():
                os.unlink(note_of(self._home, place.store))

    def _refuse_while_busy(self, locks: contextlib.ExitStack) -> None:
        home = self._home
        for lock in (os.path.join(home.state, "lock"), os.path.join(home.root, "queue.lock")):
            if not locks.enter_context(self.cleanup.holding(lock)):
                raise FleetError("bad-setting", f"Another run holds {lock}.", "Run the same command after it.")
        for build_id in map(os.path.basename, own_builds(home)):
            folder = home.build(build_id)
            state = why_busy(folder) if locks.enter_context(self.cleanup.holding(folder.lock)) else "locked"
            if state and state != BEING_PREPARED:
                message = f"{home.root} stays, as build {build_id} is {state}."
                raise FleetError(
                    "bad-setting", message, "End it with `tffleet cancel`, and run the same command again."
                )


def _interpreters(place: Place, state: State) -> Iterator[Interpreter]:
    """Yield the environment's interpreter, and what is known of each that is gone and has left a pointer."""
    known = [place.interpreter] if place.interpreter else []
    yield from known
    prefix = _prefix_of(place)
    scripts = os.path.join(prefix, "bin")
    for pointer in pointers_in(place):
        if not any(os.path.realpath(pointer) == os.path.realpath(other.pointer) for other in known):
            python = state["python"] or os.path.join(scripts, "python")
            known.append(Interpreter(python, "", [os.path.dirname(pointer)], None, scripts, prefix))
            yield known[-1]


def _prefix_of(place: Place) -> str:
    return place.path if place.kind in OWN_PREFIX else os.path.dirname(os.path.dirname(place.store.root))


def _users_files(venv: str) -> Iterator[str]:
    closed: List[str] = []
    for parent, folders, files in os.walk(venv, onerror=lambda error: closed.append(error.filename)):
        links = [name for name in folders if os.path.islink(os.path.join(parent, name)) and name != "lib64"]
        folders[:] = [name for name in folders if os.path.join(parent, name) != os.path.join(venv, "lib", "tffleet")]
        for path in (os.path.join(parent, name) for name in (*files, *links)):
            is_launcher = os.path.basename(parent) == "bin" and "Written by tffleet" in text_of(path, 300)
            is_libpython = os.path.islink(path) and os.path.basename(path).startswith("libpython")
            if not (_OF_A_VENV.fullmatch(os.path.relpath(path, venv)) or is_launcher or is_libpython):
                yield path
    yield from closed


def _prune(store: Home) -> None:
    """Remove the locks that guard nothing, and the folders of tffleet's that are then empty."""
    if not matching(store.state, "*.json*"):
        remove_files(*matching(store.state, "lock", "*.broken"))
    remove_files(*matching(store.root, "queue.lock", "turn.lock"), *matching(store.tools, "*/.*.lock"))
    ours = [*matching(store.tools, "*"), store.tools, store.installs, store.environments, store.state]
    ours += [store.builds, store.sources, store.caches, deliveries_folder(store), bundling_folder(store)]
    ours.append(wheels_folder(store))
    for folder in (*ours, *matching(store.root, "venvs"), store.root):
        with contextlib.suppress(OSError):
            os.rmdir(folder)


def _remove_empty_folders(top: str) -> None:
    for folder, _, _ in os.walk(top, topdown=False):
        with contextlib.suppress(OSError):
            os.rmdir(folder)
