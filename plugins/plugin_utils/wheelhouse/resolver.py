"""The host whose pip finds a wheel's dependencies."""

import contextlib
import os
import uuid
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ansible.errors import AnsibleConnectionFailure

from ...module_utils.records.facts import Facts
from ...module_utils.records.manifest import Stamp
from ..internals.action import FleetAction
from ..internals.link import Link
from ..recipe.target import Target


@dataclass(frozen=True)
class Resolver:
    ask: Callable[[dict[str, Any]], dict[str, Any]]  # the module `adopt`
    fetch: Callable[[str, Path], None]  # a path in the folder that it has filled
    send: Callable[[Mapping[str, Path]], str]  # files by their names; returns the folder that has them
    libc: str | None
    stamp: Stamp  # who asks it, and when


@contextlib.contextmanager
def resolver_on(action: FleetAction, facts: Facts, target: Target, stamp: Stamp) -> Iterator[Resolver]:
    """Give the action's host a scratch folder for as long as it is asked."""
    folder = os.path.join(facts["home"], f".adopting-{uuid.uuid4().hex}")
    place = {"home": facts["home"], "python": target.python, "folder": folder}
    try:
        yield Resolver(
            lambda question: action.call("adopt", place | question, target.settings.network_env),
            lambda path, destination: Link(action, 0).fetch(os.path.join(folder, path), destination),
            action.send,
            facts["libc"],
            stamp,
        )
    finally:
        with contextlib.suppress(AnsibleConnectionFailure):
            action.execute("ansible.legacy.file", {"path": folder, "state": "absent"})
