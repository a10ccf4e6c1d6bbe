"""Decides which id a wheel has with the dependencies that a request gives it.

One wheel can be in the wheelhouse several times, so that what one host asks for never changes what another runs.
"""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from ...module_utils.records.manifest import Manifest, build_of
from ...module_utils.redaction import public
from ...module_utils.storage import digest_of
from ...module_utils.versions import numbers
from ..release.requirements import constraints_of

Request = dict[str, Any]  # the wheel as it was named, and what decides its dependencies


def is_wheel_file(wheel: str) -> bool:
    return wheel.endswith(".whl") and "://" not in wheel


def id_for(origin: str, request: Request, libc: str | None, known: Mapping[str, Manifest]) -> str:
    """Return the id of a wheel that serves the request, or else a free id.

    `origin` is an adopted wheel's SHA-256, which is the plainest id, or a recipe's id, which outlasts a rebuild.
    """
    ids = [origin, digest_of([origin, _bounds(request)], None), digest_of([origin, _bounds(request), libc], None)]
    # An earlier tffleet hashed a URL's login too, so such a wheel may have any id.
    others = sorted(key for key, item in known.items() if _origin(item) == origin) if "://" in str(request) else []
    for key in (*ids, *others):
        if key in known and serves(known[key], request, libc):
            return key
    plain = not (request["constraints"] or request.get("extra_packages") or request.get("extras"))
    return next((key for key in ids[0 if plain else 1 :] if key not in known), ids[-1])


def serves(manifest: Manifest, request: Request, libc: str | None) -> bool:
    """Tell whether a wheel was resolved for a like request. What is not known of a host is taken to fit."""
    known = {name: value for name, value in _bounds(request).items() if value is not None}
    earlier = (_bounds(old) for old in manifest["recipe"].get("requests", ()))
    earlier = (bounds for bounds in earlier if bounds.get("extras") == request.get("extras"))
    return any(bounds == bounds | known for bounds in earlier) and not (libc and outdates(manifest, libc))


def meets(manifest: Manifest, request: Request, constraints: Iterable[str]) -> bool:
    """Tell whether a wheel was made for the request, and its dependencies keep to these further constraints."""
    versions = versions_of(manifest)
    return request in manifest["recipe"].get("requests", ()) and all(
        versions[name] in bound.specifier
        for bound in map(Requirement, constraints)
        if (name := canonicalize_name(bound.name)) in versions
    )


def _origin(manifest: Manifest) -> str:
    return build_of(manifest) or manifest["wheel"]["sha256"]


def keeps_to(manifest: Manifest, constraints: Iterable[str]) -> bool:
    """Tell whether a wheel's dependencies were resolved within just these constraints."""
    return set(constraints_of(manifest)) == set(public(list(constraints)))


def versions_of(manifest: Manifest) -> dict[str, Version]:
    """Return the versions of a wheel's dependencies, by canonical name."""
    names = (file["name"].split("-") for file in manifest["dependencies"])
    return {canonicalize_name(name): Version(version) for name, version, *_ in names}


def _bounds(request: Request) -> Request:
    return {"extra_packages": [], **{name: value for name, value in request.items() if name != "wheel"}}


def outdates(manifest: Manifest, libc: str) -> bool:
    """Tell whether a dependency was chosen for a newer glibc. The tags of before PEP 600 are older than any host."""
    for file in (*manifest["dependencies"], *manifest["installers"]):
        needs = [numbers(tag.replace("_", ".")) for tag in re.findall(r"manylinux_(\d+_\d+)", file["name"])]
        if needs and min(needs) > numbers(libc):
            return True
    return False
