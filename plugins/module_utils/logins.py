"""Hands a URL's login to git and pip in a private file, since every user can read a command line.

Both would also pass such a URL on: git to its remote helper, and pip to git and to the pip of an isolated build.
"""

import contextlib
import json
import os
import re
import shlex
import tempfile
from typing import Dict, Iterator, List, Mapping, Sequence, Tuple
from urllib.parse import unquote, urlsplit

from .errors import without_credentials
from .files import text_of
from .process import attempt
from .redaction import public
from .storage import write_text

_WITH_LOGIN = re.compile(r"https?://[^/\s]+@\S+")
_FROM_GIT = re.compile(r"(?<=git\+)https?://[^/\s]+@[^\s@#]+")
_INDEXES = ("PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL", "PIP_FIND_LINKS")
_READ_BACK = (
    "import json, sys; from pip._vendor.requests.utils import get_netrc_auth as login;"
    "print(json.dumps([login(url) for url in sys.argv[1:]]))"
)
_GIT_SETTINGS = "GIT_CONFIG_PARAMETERS"  # as git hands its -c options to the programs that it runs
_SECONDS = 120


def has_login(url: str) -> bool:
    """Tell whether an HTTP URL holds a login. The user in an SSH address is no secret, and git needs it there."""
    return bool(_WITH_LOGIN.fullmatch(url))


def login_of(url: str) -> List[str]:
    parts = urlsplit(url)
    return [unquote(parts.username or ""), unquote(parts.password or "")]


def git_settings(urls: Sequence[str], folder: str) -> List[str]:
    """Store the logins of `urls` in the private `folder`, and return the values for git's -c that find them."""
    servers = {urlsplit(url).netloc for url in urls}
    store = os.path.join(folder, "git-credentials")
    # git skips a line that has no colon between the user and the password.
    write_text(store, "".join(re.sub(r"(?<=://)([^/:]+)@", r"\1:@", url, count=1) + "\n" for url in urls), 0o600)
    by_path = len({server.rpartition("@")[2] for server in servers}) < len(servers)
    return [
        "credential.helper=",  # or the user's own helpers would store the login for good
        f"credential.helper=store --file={shlex.quote(store)}",
        f"credential.useHttpPath={str(by_path).lower()}",
    ]


@contextlib.contextmanager
def for_pip(
    python: str, requirements: Sequence[str], environment: Mapping[str, str]
) -> Iterator[Tuple[List[str], Dict[str, str]]]:
    """Yield the last arguments of a pip command that names `requirements`, and the environment to run it in."""
    with tempfile.TemporaryDirectory(prefix="tffleet-") as folder:
        variables = _with_netrc(python, environment, folder)
        repositories = _FROM_GIT.findall(" ".join(requirements))
        if repositories:
            quoted = ("'" + text.replace("'", "'\\''") + "'" for text in git_settings(repositories, folder))
            variables[_GIT_SETTINGS] = " ".join([*filter(None, [variables.get(_GIT_SETTINGS)]), *quoted])
        lines = [_FROM_GIT.sub(lambda url: without_credentials(url.group()), text) for text in requirements]
        if public(lines) == lines:
            yield ["--", *lines], variables
        else:
            write_text(os.path.join(folder, "requirements.txt"), "".join(f"{line}\n" for line in lines), 0o600)
            yield ["--requirement", os.path.join(folder, "requirements.txt")], variables


def _with_netrc(python: str, environment: Mapping[str, str], folder: str) -> Dict[str, str]:
    """The indexes' logins move to a netrc file, unless this pip would not read the same ones back from it."""
    urls = [url for name in _INDEXES for url in environment.get(name, "").split() if has_login(url)]
    if not urls:
        return dict(environment)
    netrc, own = os.path.join(folder, "netrc"), environment.get("NETRC") or os.path.expanduser("~/.netrc")
    lines = [
        "machine {} login {} password {}\n".format(urlsplit(url).hostname, *map(_word, login_of(url))) for url in urls
    ]
    write_text(netrc, "".join([text_of(own), "\n", *lines]), 0o600)
    bare = {name: without_credentials(environment[name]) for name in _INDEXES if name in environment}
    moved = {**environment, **bare, "NETRC": netrc}
    read = attempt([python, "-c", _READ_BACK, *map(without_credentials, urls)], "/", moved, _SECONDS)
    return moved if read.stdout.strip() == json.dumps([login_of(url) for url in urls]) else dict(environment)


def _word(text: str) -> str:
    """Python reads quotes in a netrc file only from 3.11 on, so they are used only where they must be."""
    return text if re.fullmatch(r"[^\s\"\\#][^\s\\]*", text) else '"' + re.sub(r'["\\]', r"\\\g<0>", text) + '"'
