"""Keeps one bare mirror of each git source on a host. Checkouts borrow its objects."""

import os
import re
import tempfile
from typing import Collection, Dict, List, Optional, Set

from ..diagnosis.known.machine import REMEDIES
from ..errors import FleetError, without_credentials
from ..fetch.download import NotOnThisHost, on_this_host, path_of
from ..files import matching
from ..home import Home, locked_within
from ..logins import git_settings, has_login
from ..process import NOT_FOUND, TIMED_OUT, Finished, attempt
from ..storage import digest_of, remove_files, staged, write_text
from ..trust import BEHIND_A_PROXY

_COMMIT = re.compile(r"[0-9a-fA-F]{7,64}")
_RELEASE = re.compile(r"v?([0-9]+(?:\.[0-9]+)+)(?:[-.]?((?:rc|alpha|beta|a|b)[0-9]+))?")
_PLAIN_REF = re.compile(r"\w[\w./-]*")
_PLACES = ("refs/tags/", "refs/heads/", "refs/remotes/origin/")
_ASKED = "refs/asked/"
_OPTIONS = (
    # A checkout may need an object that no ref of the mirror holds any more.
    "gc.auto=0",
    "maintenance.auto=false",
    # The user's own settings must not change the files of a build.
    "core.hooksPath=/dev/null",
    "core.autocrlf=false",
    "apply.whitespace=nowarn",
    "rerere.enabled=false",
)
# A mirror may be another account's. git checks the owner only of a repository that it has to look for.
_MIRROR = "--git-dir=."
_PROTOCOLS = "file:git:http:https:ssh"
_SECONDS = 3600
_FETCH_SECONDS = 4 * 3600  # enough for the whole history
_DEPTHS = (32, 256, 2048, 16384, 2**31 - 1)  # git reads the last as "all"
_CLOCK_SKEW = 24 * 3600  # by how much a commit may be dated before its ancestor
_KEPT = ("GIT_SSH", "GIT_SSL", "GIT_ASKPASS", "GIT_CONFIG", "GIT_PROXY", "GIT_EXEC_PATH", "GIT_HTTP")


def try_git(folder: str, *arguments: str, seconds: float = _SECONDS, protocols: str = _PROTOCOLS) -> Finished:
    environment = {name: text for name, text in os.environ.items() if name[:4] != "GIT_" or name.startswith(_KEPT)}
    environment.update(
        LC_ALL="C",
        GIT_TERMINAL_PROMPT="0",
        GIT_ALLOW_PROTOCOL=protocols,
        # tf_home may lie inside some other repository.
        GIT_CEILING_DIRECTORIES=os.path.dirname(os.path.realpath(folder)),
    )
    environment.setdefault("GIT_HTTP_LOW_SPEED_LIMIT", "1")
    environment.setdefault("GIT_HTTP_LOW_SPEED_TIME", "300")
    options = [word for option in _OPTIONS for word in ("-c", option)]
    finished = attempt(["git", *options, *arguments], folder, environment, seconds)
    if finished.status == NOT_FOUND:
        raise FleetError("missing-tool", f"git cannot be run: {finished.tail}", "Install git on this host.")
    return finished


def git(folder: str, *arguments: str) -> str:
    finished = try_git(folder, *arguments)
    # A checkout ends well even if it could not read a file's object, and leaves that file out.
    if finished.status != 0 or re.search(r"^error: ", finished.stderr, re.MULTILINE):
        remedy = "Mend what git names here, and check tf_source with `git fsck`."
        raise _failure(finished, "unknown", f"`git {' '.join(arguments)}` failed in {folder}", remedy)
    return finished.stdout.strip()


def has_its_objects(checkout: str) -> bool:
    """Tell whether the mirror still serves a checkout. A build whose `git describe` fails names no version."""
    return not _shows_damage(try_git(checkout, "rev-parse", "--verify", "HEAD^{tree}"))


def _shows_damage(finished: Finished) -> bool:
    not_allowed = re.search("dubious ownership|unsafe repository|Permission denied", finished.stderr)
    return finished.status not in (0, TIMED_OUT) and not not_allowed


def spellings_of(ref: str) -> List[str]:
    """Return the ref as given, and then as TensorFlow spells its tags: 1.15.0rc3 is v1.15.0-rc3."""
    release = _RELEASE.fullmatch(ref)
    if not release:
        return [ref]
    number, stage = release.groups()
    if number.count(".") == 1:
        number += ".0"
    if stage:
        stage = re.sub(r"^b(?=[0-9])", "beta", re.sub(r"^a(?=[0-9])", "alpha", stage))
    endings = [f"-{stage}", stage] if stage else [""]
    return [ref, *(f"{prefix}{number}{ending}" for prefix in ("v", "") for ending in endings)]


class Mirror:
    """Hold `lock` around `resolve`, `resolve_pick` and `renew_if_damaged`.

    With `shallow` it fetches only the commits that are asked for, wherever the source can send them alone.
    """

    def __init__(
        self,
        home: Home,
        location: str,
        bundle: Optional[str] = None,
        instead: Optional[str] = None,
        shallow: bool = False,
    ) -> None:
        self.name = without_credentials(location)
        self.path = os.path.join(home.sources, "git", digest_of(self.name) + ".git")
        self.lock = self.path + ".lock"
        self._location = instead or location
        self._bundle = bundle
        self._shallow = shallow and not instead  # tf_bundle has left the history out already
        self._fetched = False

    def resolve(self, ref: str, refresh: bool = False) -> Optional[str]:
        """Return the commit of a tag, branch or commit. Only a branch is expected to move."""
        if not os.path.isdir(self.path):
            with staged(self.path) as new:
                _create(new)
        commit = None if refresh else self._lookup(ref, moving=False)
        return commit or self._fetch_ref(ref, depth=1)

    def resolve_pick(self, pick: str, ref: str, onto: str) -> Optional[str]:
        """Fetch a commit to cherry-pick, with the history that picking it onto `ref`, at `onto`, takes."""
        commit = self._lookup(pick, moving=False)
        if commit is None or commit in self._boundary():
            commit = self._fetch_ref(pick, depth=2)  # its changes are those against its parent
        for depth in _DEPTHS:
            if commit and self._may_hide(onto, commit):
                self._fetch_ref(ref, depth)
        return commit

    def renew_if_damaged(self, thorough: bool) -> bool:
        """Replace a damaged mirror with the whole history, as other checkouts may borrow any part of it.

        It stays until its successor is whole. Without `thorough`, no file's content is read.
        """
        check = ["fsck", "--no-dangling", "--full" if thorough else "--connectivity-only"]
        if not os.path.isdir(self.path) or not _shows_damage(try_git(self.path, _MIRROR, *check)):
            return False
        with staged(self.path) as new:
            _create(new)
            self._fetch_all(new)
        return True

    def check_out(self, commit: str, folder: str) -> None:
        os.mkdir(folder)
        git(folder, "init", "--quiet", "--template=")
        private = os.path.join(folder, ".git")
        objects = os.path.realpath(os.path.join(self.path, "objects"))
        write_text(os.path.join(private, "objects", "info", "alternates"), objects + "\n")
        # tf.__git_version__ is what `git describe --tags` says.
        tags = "".join(f"{sha} {name}\n" for name, sha in self._refs().items() if name.startswith("refs/tags/"))
        write_text(os.path.join(private, "packed-refs"), tags)
        with locked_within(self.lock):
            _write_boundary(private, self._boundary())
        git(folder, "checkout", "--quiet", "--detach", commit)
        if try_git(folder, "describe", "--tags").status != 0:
            git(folder, "update-ref", "refs/tags/commit", commit)  # or the version would be "unknown"

    def _refs(self) -> Dict[str, str]:
        lines = git(self.path, _MIRROR, "for-each-ref", "--format=%(refname) %(objectname)").splitlines()
        return dict(line.split(" ") for line in lines)

    def _lookup(self, ref: str, moving: bool) -> Optional[str]:
        """Find a ref in the mirror without giving it to git, which would read `-x` or `main~1` its own way."""
        refs = self._refs()
        name = _name_among(refs, ref)
        if name:
            return self._commit(refs[name]) if moving or name.startswith("refs/tags/") else None
        commit = self._commit(ref) if _COMMIT.fullmatch(ref) else None
        # A fetch that was killed may have left a commit without its parents, and with no record of that.
        return commit if commit and (self._is_whole() or commit in self._commits()) else None

    def _commit(self, sha: str) -> Optional[str]:
        found = try_git(self.path, _MIRROR, "rev-parse", "--quiet", "--verify", sha + "^{commit}")
        return found.stdout.strip() or None

    def _commits(self) -> Set[str]:
        return set(git(self.path, _MIRROR, "rev-list", "--all").split())

    def _boundary(self) -> Set[str]:
        return _boundary_of(self.path)

    def _is_whole(self) -> bool:
        return not self._boundary() and bool(self._refs())

    def _may_hide(self, onto: str, commit: str) -> bool:
        """Tell whether `commit` may lie in the part of the history of `onto` that has not been fetched.

        Picking it again would then fail, or bring back what was reverted since.
        """
        boundary = self._boundary()
        if not boundary or try_git(self.path, _MIRROR, "merge-base", "--is-ancestor", commit, onto).status == 0:
            return False
        made = int(git(self.path, _MIRROR, "rev-list", "--timestamp", "-1", commit).split()[0])
        ends = map(str.split, git(self.path, _MIRROR, "rev-list", "--timestamp", "--max-parents=0", onto).splitlines())
        return any(end in boundary and int(date) + _CLOCK_SKEW >= made for date, end in ends)

    def _fetch_ref(self, ref: str, depth: int) -> Optional[str]:
        # A bundle file holds everything, and would have to be sent again for the next ref.
        if self._shallow and not self._is_whole() and not os.path.isfile(self._url()):
            name = _name_among(self._offered(), ref)
            if name is None and not _PLAIN_REF.fullmatch(ref):
                return None
            kept = name if name and name.startswith(_PLACES) else _ASKED + digest_of(ref)
            finished = self._fetch_to_depth(f"+{name or ref}:{kept}", depth)
            if finished.status == 0:
                return self._commit(kept)
            if re.search("not our ref" if _COMMIT.fullmatch(ref) else "find remote ref", finished.stderr):
                return None
        # Only the history can complete an abbreviated commit, and some servers send nothing less.
        self._fetch_all(self.path)
        return self._lookup(ref, moving=True) or self._fetch_one(ref)

    def _offered(self) -> List[str]:
        listed = self._ask(self.path, "ls-remote", "origin", *(place + "*" for place in _PLACES))
        return [line.split("\t")[-1] for line in self._output_of(listed).splitlines()]

    def _fetch_to_depth(self, refspec: str, depth: int) -> Finished:
        complete = self._commits() - self._boundary()
        finished = self._fetch(self.path, f"--depth={depth}", "origin", refspec)
        # git cuts the history at that depth even where it has more, which another build may need.
        _write_boundary(self.path, self._boundary() - complete)
        return finished

    def _fetch_all(self, folder: str) -> None:
        if self._fetched:
            return
        options = ["--prune", *(["--unshallow"] if _boundary_of(folder) else [])]
        self._output_of(self._fetch(folder, *options, "origin", *(f"+{place}*:{place}*" for place in _PLACES)))
        self._fetched = True

    def _output_of(self, finished: Finished) -> str:
        if finished.status != 0:
            cause = "download-failed" if path_of(self._location) is None else "bad-setting"
            remedy = f"Check that tf_source names a git repository. {BEHIND_A_PROXY}"
            raise _failure(finished, cause, f"git could not fetch {self.name}", remedy)
        return finished.stdout

    def _fetch_one(self, ref: str) -> Optional[str]:
        """Fetch what no branch or tag holds, such as HEAD, refs/pull/51776/head or a commit of that request."""
        kept = _ASKED + digest_of(ref)
        if _PLAIN_REF.fullmatch(ref) and self._fetch(self.path, "origin", f"+{ref}:{kept}").status == 0:
            return self._commit(kept)
        return None

    def _fetch(self, folder: str, *arguments: str) -> Finished:
        # A git that was killed leaves its locks. None is at work here, as the caller holds the mirror's lock.
        remove_files(*matching(folder, "*.lock", *(f"refs/{'*/' * depth}*.lock" for depth in range(1, 5))))
        return self._ask(folder, "fetch", "--quiet", "--no-tags", "--update-shallow", *arguments)

    def _ask(self, folder: str, *arguments: str) -> Finished:
        """Run a git command for which `origin` is the source."""
        # The URL may hold a credential, so it is neither stored in the mirror nor shown in the process list.
        url = self._url()
        with tempfile.TemporaryDirectory(prefix="tffleet-") as private:
            remote = os.path.join(private, "remote")
            settings = [f"include.path={remote}", *(git_settings([url], private) if has_login(url) else ())]
            bare = re.sub(r'["\\]', r"\\\g<0>", without_credentials(url) if has_login(url) else url)
            write_text(remote, '[remote "origin"]\nurl = "{}"\n'.format(bare.replace("\n", "\\n")), 0o600)
            options = [word for setting in settings for word in ("-c", setting)]
            # A redirect must not take the encryption away.
            protocols = "file:https:ssh" if url.startswith("https:") else _PROTOCOLS
            return try_git(folder, _MIRROR, *options, *arguments, seconds=_FETCH_SECONDS, protocols=protocols)

    def _url(self) -> str:
        path = path_of(self._location)
        found = self._location if path is None else on_this_host(path) or self._bundle
        if found is None:
            raise NotOnThisHost
        return found


def _name_among(refs: Collection[str], ref: str) -> Optional[str]:
    names = [ref, *(place + spelling for spelling in spellings_of(ref) for place in _PLACES)]
    return next((name for name in names if name in refs), None)


def _boundary_of(repository: str) -> Set[str]:
    """Return the commits whose parents a shallow repository lacks."""
    try:
        with open(os.path.join(repository, "shallow"), encoding="ascii", errors="replace") as file:
            return set(file.read().split())
    except FileNotFoundError:
        return set()


def _write_boundary(repository: str, commits: Set[str]) -> None:
    path = os.path.join(repository, "shallow")
    if commits:
        write_text(path, "".join(f"{commit}\n" for commit in sorted(commits)))
    else:
        remove_files(path)


def _create(folder: str) -> None:
    os.mkdir(folder)
    git(folder, "init", "--quiet", "--bare", "--template=")


def _failure(finished: Finished, cause: str, what: str, remedy: str) -> FleetError:
    if finished.filled_the_disk:
        cause, remedy = "disk-full", REMEDIES["disk-full"]
    return FleetError(cause, f"{what}:\n{finished.tail}", remedy)
