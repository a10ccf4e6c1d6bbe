"""Says which repositories Bazel could not download, and how an admin can supply them."""

import posixpath
import re
from typing import Dict, Iterable, List, Mapping

from ..records.status import Finding
from ..redaction import redacted
from ..source.declarations import Declaration, declarations_in

# Each version of Bazel words it differently. It downloads into the repository's own folder.
_REPOSITORY = re.compile(
    r"rror downloading \[[^]]*\] to \S*?/external/([\w.~+-]+)/"
    r"|during the fetch of repository '@*([\w.~+-]+)'(?=:\s*$)"
    r"|Failed to download repo(?:sitory)? @*([\w.~+-]+)"
)
_CAUSE = re.compile(r"rror downloading|Failed to download repo|Checksum was|rror extracting")
_URLS = re.compile(r"rror downloading \[([^]]*)\]")
_NAMED = 20


def explain_download(finding: Finding, output: Iterable[str], checkout: str) -> Finding:
    failed = _failed_in(output)
    if not failed:
        return finding
    declared = declarations_in(checkout)
    named = [_described(name, urls, declared) for name, urls in list(failed.items())[:_NAMED]]
    more = f"; and {len(failed) - _NAMED} more" if len(failed) > _NAMED else ""
    line = f"Bazel could not get {'; '.join(named)}{more}. {finding['line']}"
    return {"cause": finding["cause"], "line": redacted(line), "remedy": finding["remedy"]}


def _failed_in(output: Iterable[str]) -> Dict[str, List[str]]:
    """The addresses that Bazel tried, by repository."""
    failed: Dict[str, List[str]] = {}
    fetching = None
    for line in output:
        named = _REPOSITORY.search(line)
        name = next(filter(None, named.groups())) if named else fetching
        if name and _CAUSE.search(line):
            urls = _URLS.search(line)
            failed[name] = urls.group(1).split(", ") if urls else failed.get(name, [])
        fetching = name if named or line.startswith((" ", "\t")) else None
    return failed


def _described(name: str, urls: List[str], declared: Mapping[str, Declaration]) -> str:
    declaration = declared.get(name)
    urls = urls or (declaration.urls if declaration else [])
    file = f"the file {posixpath.basename(urls[-1])}" if urls else ""
    if declaration:
        checksum = f"SHA-256 {declaration.sha256}" if declaration.sha256 else "no checksum, so not for tf_distdir"
    else:
        checksum = "declared, with its checksum, by another repository"
    return f"the repository {name} ({', '.join(filter(None, (file, checksum)))})"
