"""Defines what a wheelhouse knows of the hosts that install from it. It names a wheel ID-CONTENT, as a host does."""

from typing import Dict, Optional

from .base import TypedDict

LIVE_FORMAT = 1
LIVE_FILE = "live.json"


class LiveEnvironment(TypedDict):
    build: Optional[str]  # None if nothing of tffleet's is live
    version: Optional[str]
    faults: Dict[str, str]  # by wheel, what became of it here: "was rolled back", or "failed (CAUSE)"


class LiveHost(TypedDict):
    """Describes a host as the last run left it."""

    name: str  # in the inventory
    hostname: str  # as the host calls itself
    inventory: str  # a digest of its sources, since one inventory's node1 need not be another's
    environments: Dict[str, LiveEnvironment]
