"""Keeps secrets out of whatever is printed, logged, stored where others can read it, or sent as a module's argument."""

import json
import re
from typing import Any, Callable, Dict, Mapping, Set, Tuple
from urllib.parse import unquote

MASK = "***"
# A password that should have been percent-encoded may hold a slash. A port is told from it by its digits.
_LOGIN = re.compile(r"(?<=://)(?:[^/\s]+@|[^/\s:\[]+:(?!\d*/)[^\s'\"]{1,500}@)")
_URL = re.compile(r"(?<=://)[^\s'\"<>`]+")
_PARAMETER = re.compile(r"(?<=[?&#])((?!(?:sha\d+|md5|egg|subdirectory)=)[\w.%\[\]-]+=)[^&#]+|(?<=\?)[^=&#]+(?=#|$)")
_CONDA_TOKEN = re.compile(r"(?<=/t/)(?=[\w-]*\d)[\w-]{16,}(?=/)")
# pip and urllib quote a path and its query without the rest of the URL.
_QUERY = re.compile(r"(?<=[\w/])\?[\w.%-]+=[^\s'\"<>`]+")
_SECRET_NAME = re.compile(r"(?:^|_)(?:TOKEN|PASSWORD|PASSWD|PASS|SECRET|CREDENTIALS?|API_?KEY|ACCESS_KEY)(?:_|$)")
_VARIABLE = re.compile(r"(?<![\w-])([A-Z][A-Z0-9_]{3,80})=[^\s'\"]+")
_HEADER = re.compile(r"(_header[= ]['\"]?[\w-]+=)(?:(?:Bearer|Basic) )?[^\s'\"]+")
_SHORTEST = 6  # masking a shorter word wherever it stands would garble a log
_remembered: Set[str] = set()


def is_secret_name(name: object) -> bool:
    """Tell whether an environment variable's name says that its value is a secret, as GITHUB_TOKEN does."""
    return bool(_SECRET_NAME.search(str(name)))


def public(value: Any) -> Any:
    """Copy a JSON value without its logins, queries' values, Bazel's headers and variables named as secrets.

    Two URLs may then look alike, so an id is made with `without_credentials` instead.
    """
    if isinstance(value, Mapping):
        return {
            name: MASK if isinstance(item, str) and is_secret_name(name) else public(item)
            for name, item in value.items()
        }
    if isinstance(value, (list, tuple)):
        return [public(item) for item in value]
    return _public_text(value) if isinstance(value, str) else value


def redacted(text: str) -> str:
    """Mask the secrets in a message or a program's output, also those that have been taken out of their URLs."""
    for secret in sorted(_remembered, key=len, reverse=True):
        text = text.replace(secret, MASK)
    text = _public_text(text)
    return _QUERY.sub(lambda query: _without_values(query.group()), text) if "?" in text else text


def remember_secrets(variables: Mapping[str, str]) -> None:
    """From now on `redacted` masks the passwords and tokens in these environment variables wherever they stand."""
    for name, value in variables.items():
        # A proxy may be given without its scheme.
        logins = _LOGIN.findall(value if "://" in value or not name.lower().endswith("_proxy") else f"://{value}")
        found = [login[:-1].partition(":")[2] or login[:-1].rstrip(":") for login in logins]
        found += [value] if is_secret_name(name) and not value.startswith("/") else []
        _remembered.update(form for secret in found for form in (secret, unquote(secret)) if len(form) >= _SHORTEST)


def each_text(value: Any, change: Callable[[str], str]) -> Any:
    """Copy a JSON value, with `change` applied to every string that is not a key."""
    if isinstance(value, Mapping):
        return {name: each_text(item, change) for name, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [each_text(item, change) for item in value]
    return change(value) if isinstance(value, str) else value


def _public_text(text: str) -> str:
    if "://" in text:
        text = _URL.sub(lambda url: _CONDA_TOKEN.sub(MASK, _without_values(url.group())), _LOGIN.sub("", text))
    if "=" in text:
        text = _VARIABLE.sub(lambda pair: f"{pair[1]}={MASK}" if is_secret_name(pair[1]) else pair[0], text)
        text = _HEADER.sub(rf"\1{MASK}", text)
    return text


def _without_values(url: str) -> str:
    """Any parameter may be the token, since servers name it as they like. pip's own, such as sha256, are not."""
    return _PARAMETER.sub(lambda parameter: (parameter[1] or "") + MASK, url)


ARGUMENT = "withheld"
SPECIFICATION = {ARGUMENT: {"type": "str", "no_log": True}}
_ALWAYS = ("remote_cache_credential", "on_finish", "environment")
# These take effect when the host's Python starts, so they must be on its command line.
_READ_AT_START = re.compile(r"TFFLEET_BYPASS|PATH|HOME|TMPDIR|TZ|LANG|(LC|LD|ANSIBLE|PYENV)_\w+|PYTHON\w+")


def read_at_start(environment: Mapping[str, Any]) -> Dict[str, Any]:
    return {name: value for name, value in environment.items() if _READ_AT_START.fullmatch(name)}


def withhold(arguments: Mapping[str, Any], environment: Mapping[str, Any]) -> Dict[str, Any]:
    """Return a module's arguments with its secrets and its environment moved into one that Ansible does not log.

    Ansible puts a task's `environment` on the command line, which ps, sudo's log and -vvv show. It writes a module's
    arguments to the host's syslog, and returns them with the result. Marking each one no_log would not do: Ansible then
    masks every occurrence of each value, such as "1", in the result.
    """
    texts: Dict[str, str] = {}

    def placeholder(text: str) -> str:
        name = f"(withheld {len(texts)})"
        texts[name] = text
        return name

    def covered(value: Any, name: object = "") -> Any:
        if name in _ALWAYS or is_secret_name(name):
            return each_text(value, placeholder)
        if isinstance(value, Mapping):
            return {key: covered(item, key) for key, item in value.items()}
        if isinstance(value, (list, tuple)):
            return [covered(item) for item in value]
        return placeholder(value) if public(value) != value else value

    sent: Dict[str, Any] = covered(arguments)
    if texts or environment:
        variables = {name: str(value) for name, value in environment.items()}
        sent[ARGUMENT] = json.dumps({"texts": texts, "environment": variables})
    return sent


def restore(parameters: Mapping[str, Any]) -> Tuple[Dict[str, Any], Dict[str, str]]:
    """Undo `withhold` on the host, and return the original arguments and the environment."""
    withheld = json.loads(parameters.get(ARGUMENT) or '{"texts": {}, "environment": {}}')
    others = {name: value for name, value in parameters.items() if name != ARGUMENT}
    return each_text(others, lambda text: withheld["texts"].get(text, text)), withheld["environment"]
