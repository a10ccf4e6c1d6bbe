"""Spells the builder's options for each version of Bazel, and writes and reads rc files by Bazel's own rules."""

import os
import re
from typing import Dict, Iterable, List, NamedTuple, Optional, Sequence, Set, Tuple
from urllib.parse import quote as percent_encode
from urllib.parse import unquote, urlsplit

from ..errors import FleetError, without_credentials
from ..files import text_of
from ..records.status import Options
from ..versions import numbers

Version = Tuple[int, ...]

_NETRC_SINCE = (4,)

_PLAIN = re.compile(r"[\w@%+=:,./-]+", re.ASCII)
# A backslash escapes the next character inside either kind of quotes too. A quote may stay open.
_WORD = re.compile(r"""(?:\\.|"(?:\\.|[^"\\])*"?|'(?:\\.|[^'\\])*'?|[^ \t\r"'\\#])+|#.*""")
_PIECE = re.compile(r"""\\.|"(?:\\.|[^"\\])*"?|'(?:\\.|[^'\\])*'?""")
_QUOTED = re.compile(r"""(["'])((?:\\.|(?!\1)[^\\])*)""")
_BUILD_COMMANDS = ("always", "common", "build")


class Flag(NamedTuple):
    """A flag applies from Bazel `since` up to, but not with, `until`, and only if every {value} in it is known."""

    text: str
    since: Version = ()
    until: Version = (9999,)

    def fits(self, version: str) -> bool:
        return self.since <= numbers(version) < self.until


# Below 0.18, --bazelrc takes the place of the workspace's file, and the system's is one of the "master" files.
STARTUP = (Flag("--nomaster_bazelrc", until=(0, 18)), Flag("--nohome_rc", (0, 18)), Flag("--nosystem_rc", (0, 18)))
STARTUP_RC = (
    Flag("--output_base={output_base}"),
    Flag("--host_jvm_args=-Xmx{heap}m"),
    Flag("--host_jvm_args=-XX:TieredStopAtLevel={jit_level}"),
    Flag("--host_jvm_args=-Djavax.net.ssl.trustStore={trust_store}"),
    Flag("--max_idle_secs=300"),
    Flag("--local_startup_timeout_secs=600", (4,)),
)
BUILD = (
    Flag("--color=no"),
    Flag("--curses=no"),
    Flag("--show_progress_rate_limit=2"),
    # TensorFlow turns this on, and it would print the cache's credential.
    Flag("--noannounce_rc"),
    Flag("--local_resources={memory},{cores},1.0", until=(0, 23)),
    Flag("--local_ram_resources={memory}", (0, 23), (7, 1)),
    Flag("--local_cpu_resources={cores}", (0, 23), (7, 1)),
    Flag("--local_resources=memory={memory}", (7, 1)),
    Flag("--local_resources=cpu={cores}", (7, 1)),
    Flag("--experimental_repository_cache={repository_cache}", until=(0, 14)),
    Flag("--repository_cache={repository_cache}", (0, 14)),
    Flag("--disk_cache={disk_cache}", (0, 14)),
    # Bazel's keys name the compiler's path but not its version, so unlike toolchains would share objects.
    Flag("--action_env=TFFLEET_TOOLCHAIN={toolchain}"),
    # Bazel 3.7 has this option too, but finds conflicting actions with it (its issue 12403).
    Flag("--host_action_env=TFFLEET_TOOLCHAIN={toolchain}", (4,)),
    Flag("--remote_http_cache={http_cache}", (0, 10), (0, 25)),
    Flag("--remote_cache={http_cache}", (0, 25)),
    Flag("--remote_cache={grpc_cache}"),
    Flag("--remote_upload_local_results={upload}", (0, 10)),
    # Without it, a read-only remote cache makes the disk cache read-only too.
    Flag("--incompatible_remote_results_ignore_disk", (3, 3), (6,)),
    Flag("--remote_executor={executor}"),
    # TensorFlow's own rc file asks for local strategies.
    Flag("--spawn_strategy={strategy}"),
    Flag("--genrule_strategy={strategy}"),
    # Packaging reads files that Bazel 7 would leave in the cache.
    Flag("--remote_download_outputs=all", (7,)),
)
# Only the objects that a shared library takes, and no archive of others.
OBJECTS = (Flag("--output_groups=compilation_outputs", (0, 24)),)
DISTDIR = (Flag("--experimental_distdir={folder}", until=(0, 14)), Flag("--distdir={folder}", (0, 14)))


def spelled(flags: Sequence[Flag], version: str, values: Optional[Dict[str, object]] = None) -> List[str]:
    """Return those of the flags that apply to this version of Bazel, with their values filled in."""
    known = {name: value for name, value in (values or {}).items() if value is not None}
    options = []
    for flag in flags:
        if flag.fits(version):
            try:
                options.append(flag.text.format(**known))
            except KeyError:
                continue
    return options


class Remote(NamedTuple):
    values: Dict[str, object]
    netrc: Optional[str] = None  # the text of the file that holds the credential


def upload_credential(cache: Optional[str], credential: Optional[str]) -> str:
    """Return the login from tf_remote_cache_credential or the cache's URL. Without one, a builder only reads."""
    in_url = re.match(r"[^/]*//([^/?#]*)@", cache or "")
    return credential or (unquote(in_url.group(1)) if in_url else "")


def remote_for(options: Options, bazel: str) -> Remote:
    """Check the settings of the shared cache and the remote executor, and turn them into values for BUILD."""
    version = numbers(bazel)
    remote = _remote_cache(options, version) if options["remote_cache"] else Remote({})
    if options["remote_executor"]:
        _check_url("tf_remote_executor", options["remote_executor"], ("grpc", "grpcs"))
        if "http_cache" in remote.values:
            raise FleetError(
                "bad-setting",
                "Bazel cannot use an HTTP cache together with a remote executor.",
                "Unset tf_remote_cache on this builder: the executor has a cache of its own.",
            )
        remote.values["executor"] = options["remote_executor"]
        remote.values["strategy"] = "remote,local" if version >= (0, 27) else "remote"
    if _excludes_disk_cache(remote, version):
        remote.values["disk_cache"] = None
    return remote


def _remote_cache(options: Options, version: Tuple[int, ...]) -> Remote:
    given = options["remote_cache"] or ""
    _check_url("tf_remote_cache", given, ("http", "https", "grpc", "grpcs"))
    parts, url = urlsplit(given), without_credentials(given)
    kind = "http_cache" if parts.scheme.startswith("http") else "grpc_cache"
    credential = upload_credential(given, options["remote_cache_credential"])
    if not credential:
        return Remote({kind: url, "upload": "false"})
    user, _, password = credential.partition(":")
    if not (user and password) or credential.split() != [credential] or "#" in (user[0], password[0]):
        raise FleetError(
            "bad-setting",
            "tf_remote_cache_credential is not USER:PASSWORD, holds a space, or has a part that starts with #.",
            "Give the credential that the cache server was set up with.",
        )
    if version >= _NETRC_SINCE:
        return Remote({kind: url, "upload": "true"}, f"machine {parts.hostname} login {user} password {password}\n")
    userinfo = f"{percent_encode(user, safe='')}:{percent_encode(password, safe='')}@"
    return Remote({kind: url.replace("://", f"://{userinfo}", 1), "upload": "true"})


def _excludes_disk_cache(remote: Remote, version: Tuple[int, ...]) -> bool:
    """Tell whether this version of Bazel is too old to use the disk cache beside the remote service."""
    since = {"executor": (5,), "grpc_cache": (2,), "http_cache": (0, 25)}
    return any(name in remote.values and version < first for name, first in since.items())


def _check_url(setting: str, url: str, schemes: Tuple[str, ...]) -> None:
    try:
        parts = urlsplit(url)
        good = parts.scheme in schemes and bool(parts.hostname) and parts.port != 0
    except ValueError:
        good = False
    if not good:
        raise FleetError(
            "bad-setting",
            f"{setting} is `{without_credentials(url)}`, which is no URL that Bazel can use there.",
            f"Write it as SCHEME://HOST:PORT, with the scheme {' or '.join(schemes)}.",
        )


_TAKES_VALUE = (
    "--action_env",
    "--repo_env",
    "--define",
    "--config",
    "--copt",
    "--cxxopt",
    "--host_copt",
    "--crosstool_top",
)


def quote(word: str) -> str:
    if not word or re.search(r"[\n\r\0]", word):
        raise FleetError(
            "bad-setting",
            f"Bazel cannot be given the option {word!r}: it is empty or holds a line break.",
            "Correct it in tf_bazel_flags or tf_copts.",
        )
    return word if _PLAIN.fullmatch(word) else '"' + re.sub(r'["\\]', r"\\\g<0>", word) + '"'


def lines_for(command: str, words: Iterable[str]) -> str:
    """Write options for an rc file, one a line. A value that is a word of its own stays with its option."""
    lines: List[List[str]] = []
    for word in words:
        if word.startswith("--") or not lines:
            lines.append([command])
        lines[-1].append(quote(word))
    return "".join(" ".join(line) + "\n" for line in lines)


def split(line: str) -> List[str]:
    """Split a line of an rc file into words. Bazel's rules for that are not a shell's."""
    words = (_PIECE.sub(lambda piece: _unquoted(piece.group()), word) for word in _WORD.findall(line) if word[0] != "#")
    return [word for word in words if word]


def _unquoted(piece: str) -> str:
    quoted = _QUOTED.match(piece)
    return re.sub(r"\\(.)", r"\1", quoted.group(2) if quoted else piece)


def effective_options(workspace: str, files: Sequence[str]) -> List[str]:
    """Return what `bazel build` gets from these files, with each config followed by what it stands for."""
    sections: Dict[str, List[str]] = {}
    read: Set[str] = set()
    for path in files:
        _read(workspace, path, sections, read)
    return _expand(sections, [])


def _read(workspace: str, path: str, sections: Dict[str, List[str]], read: Set[str]) -> None:
    if path in read:
        return
    read.add(path)
    for line in re.sub(r"\\\r?\n", "", text_of(path)).split("\n"):
        words = split(line)
        if len(words) == 2 and words[0] in ("import", "try-import"):
            _read(workspace, os.path.join(workspace, words[1].replace("%workspace%/", "", 1)), sections, read)
        elif words:
            sections.setdefault(words[0], []).extend(words[1:])


def _expand(sections: Dict[str, List[str]], configs: List[str]) -> List[str]:
    suffix = f":{configs[-1]}" if configs else ""
    options = []
    for option in joined(word for command in _BUILD_COMMANDS for word in sections.get(command + suffix, [])):
        options.append(option)
        name, _, config = option.partition("=")
        if name == "--enable_platform_specific_config":
            name, config = "--config", "linux"
        if name == "--config" and config not in configs:
            options += _expand(sections, [*configs, config])
    return options


def joined(words: Iterable[str]) -> List[str]:
    """Spell `--define a=b` as `--define=a=b`."""
    options: List[str] = []
    for word in words:
        if options and options[-1] in (*_TAKES_VALUE, "--jobs", "-j"):
            options[-1] += f"={word}"
        else:
            options.append(word)
    return options
