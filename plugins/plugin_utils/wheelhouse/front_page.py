"""Writes the wheelhouse's front page, which says which wheel is for which machines, and how to install it."""

import base64
import hashlib
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import jinja2
from ansible.errors import AnsibleConnectionFailure
from ansible.utils.display import Display

from ...module_utils.errors import FleetError, printable, without_credentials
from ...module_utils.records.live import LiveHost
from ...module_utils.records.manifest import Manifest, build_of, name_for
from ...module_utils.storage import digest_of
from ...module_utils.wheelhouse import PageData, read_page_data, record_live, write_page
from ..cpu.catalog import designs_within
from ..cpu.features import FEATURES
from ..internals.action import FleetAction
from ..recipe.model import unmended_in
from ..recipe.target import Target
from ..settings.model import DECLARATIONS
from ..settings.paths import shared_location
from ..wording import folded, readable
from .store import local_folder, pip_line

TEMPLATES = Path(__file__).parent / "templates"
_DESIGN = 3  # raised when the page changes, so that wheelhouses get the new one

_LIBC_OF_TAG = {"manylinux1": "2.5", "manylinux2010": "2.12", "manylinux2014": "2.17"}


def renew_front_page(
    action: FleetAction,
    setting: str,
    targets: Iterable[Target],
    live: list[LiveHost],
    answers: bool = True,
    quiet: bool = False,
) -> None:
    """Record what is live, and write the page. Neither is a reason to fail a run.

    `action` runs on the wheelhouse's host, if it has one, and `answers` says whether that host has answered.
    """
    if action.check_mode:
        return
    urls = {target.settings.wheelhouse_url for target in targets if target.settings.wheelhouse == setting}
    url = min(filter(None, urls), default=None)
    place = shared_location(setting)
    try:
        record_live(str(local_folder(setting)), live)
        if not place:
            renew_local_page(str(local_folder(setting)), url)
        elif answers:
            data = action.step("front_page", wheelhouse=place.folder, live=live)["data"]
            if stamp := _stamp_if_due(data, url):
                action.step("front_page", wheelhouse=place.folder, page=front_page(data, url), stamp=stamp)
    except (AnsibleConnectionFailure, FleetError, OSError) as error:
        if not quiet:
            Display().warning(printable(f"The front page of the wheelhouse {setting} is out of date: {error}"))


def renew_local_page(root: str, url: str | None) -> None:
    data = read_page_data(root)
    if stamp := _stamp_if_due(data, url):
        write_page(root, front_page(data, url), stamp)


def _stamp_if_due(data: PageData, url: str | None) -> str | None:
    if data["foreign"] or (data["stamp"] is None and not data["manifests"]):
        return None
    stamp = digest_of([_DESIGN, data["manifests"], data["live"], data["claimed"], data["root"], url])
    return None if stamp == data["stamp"] else stamp


def front_page(data: PageData, url: str | None) -> str:
    """Render the page. Without a URL its lines name the folder, which a browser replaces with the server's address."""
    base = without_credentials(url).rstrip("/") if url else Path(data["root"]).absolute().as_uri()
    known = {manifest["id"]: manifest for manifest in data["manifests"]}
    machines = _machines(data)
    wheels = [
        describe(manifest, known) | _uses(key, machines) | {"pip_line": pip_line(base, manifest)}
        for key, manifest in known.items()
    ]
    wheels.sort(
        key=lambda wheel: (
            not wheel["wrong"],
            bool(wheel["hosts"]),
            not wheel["faults"],
            wheel["release"],
            len(wheel["cpu_needs"]),
        ),
        reverse=True,
    )
    template = page_environment(jinja2.FileSystemLoader(TEMPLATES)).get_template("front.html.j2")
    return template.render(wheels=wheels, machines=machines, guessed_base=None if url else base)


def _machines(data: PageData) -> list[dict[str, Any]]:
    """List each host with the names that a reader may type, the wheels that it `runs`, and others' `faults` there."""
    ids = {name_for(manifest): manifest["id"] for manifest in data["manifests"]}
    held = set(ids.values())
    machines: list[dict[str, Any]] = [
        {
            "host": host,
            "names": [host.lower()],
            "runs": dict.fromkeys(sorted(held & {*claimed}), ""),
            "faults": {},
        }
        for host, claimed in data["claimed"].items()
    ]
    for host in data["live"]:
        running: dict[str, list[str]] = defaultdict(list)
        faults: dict[str, str] = {}
        for name, environment in host["environments"].items():
            faults |= {ids[build]: fault for build, fault in environment["faults"].items() if build in ids}
            if (build := environment["build"] or "") in ids and build not in environment["faults"]:
                running[ids[build]].append(name)
        # Where a host has several wheels, each card says which of its environments it means.
        runs = {key: f", environment {' and '.join(names)}" * (len(running) > 1) for key, names in running.items()}
        names = list(dict.fromkeys([host["name"].lower(), host["hostname"].lower()]))
        machines.append({"host": host["name"], "names": names, "runs": runs, "faults": faults})
    return machines


def _uses(build_id: str, machines: list[dict[str, Any]]) -> dict[str, Any]:
    faults = defaultdict(list)
    for machine in machines:
        if build_id in machine["faults"]:
            faults[machine["faults"][build_id]].append(machine["host"])
    return {
        "hosts": [machine["host"] for machine in machines if build_id in machine["runs"]],
        "faults": [f"It {fault} on {folded(hosts)}." for fault, hosts in faults.items()],
    }


def page_environment(loader: jinja2.BaseLoader) -> jinja2.Environment:
    """Set Jinja up for this page and the fleet's report. Each may run only its own script, and load nothing."""
    environment = jinja2.Environment(
        loader=loader, autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )

    def source(*names: str) -> str:
        return "".join(loader.get_source(environment, name)[0] for name in names)

    def policy(script: str) -> str:
        digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
        return f"default-src 'none'; style-src 'unsafe-inline'; img-src data:; script-src 'sha256-{digest}'"

    functions: dict[str, Any] = {"source": source, "policy": policy}
    environment.globals |= functions
    environment.filters |= {"folded": folded, "readable": readable}
    return environment


def describe(manifest: Manifest, known: Mapping[str, Manifest]) -> dict[str, Any]:
    """Say what a manifest tells of its wheel, in the terms of someone who must choose one.

    Of an adopted wheel only the name tells anything, and that does not say which CPUs it runs on.
    """
    origin = known.get(build_of(manifest) or "", manifest)
    recipe, built, name = origin["recipe"], origin["built"], manifest["wheel"]["name"]
    architecture = recipe.get("architecture") or next((known for known in FEATURES if known in name), None)
    features = recipe.get("cpu_features")
    table = FEATURES.get(architecture or "", {})
    python = re.search(r"-cp(\d)(\d+)-", name)
    return {
        "id": manifest["id"],
        "package": manifest["package"],
        "version": manifest["version"],
        "release": [int(number) for number in re.findall(r"\d+", manifest["version"])[:3]],
        "file": manifest["wheel"],
        "architecture": architecture,
        "cpu": None if features is None else _cpu_name(architecture or "", features),
        # In /proc/cpuinfo's words
        "cpu_needs": sorted(word for item in features or () if item in table for word in table[item].cpuinfo.split()),
        "python": f"{python[1]}.{python[2]}" if python else None,
        "libc": recipe.get("libc") or _libc_of(name),
        "cuda": cuda_in_words(recipe.get("cuda")),
        "options": [setting for setting in DECLARATIONS if recipe.get(setting) is True],
        "flags": compiler_flags(built["command"]) if built else [],
        "built": built,
        "wrong": "; ".join(row.effect for row in unmended_in(recipe)),
        "extra_packages": manifest.get("extra_packages", []),
        "dependencies": sorted(" ".join(file["name"].split("-")[:2]) for file in manifest["dependencies"]),
    }


def compiler_flags(command: Sequence[str]) -> list[str]:
    return [word.removeprefix("--copt=") for word in command if word.startswith("--copt=")]


def cuda_in_words(need: Mapping[str, Any] | None) -> str | None:
    if not need:
        return None
    libraries = [f"{label} {need[key]}" for key, label in (("cudnn", "cuDNN"), ("nccl", "NCCL")) if need.get(key)]
    capabilities = [f"compute capability {' and '.join(need['capabilities'])}"] if need.get("capabilities") else []
    return ", ".join([f"CUDA {need.get('version') or ''}".strip(), *libraries, *capabilities])


def _cpu_name(architecture: str, features: Sequence[str]) -> str:
    designs = designs_within(architecture, frozenset(features))
    return designs[0].name if designs else architecture


def _libc_of(name: str) -> str | None:
    if found := re.search(r"manylinux_(\d+)_(\d+)", name):
        return f"{found[1]}.{found[2]}"
    return next((libc for tag, libc in _LIBC_OF_TAG.items() if f"{tag}_" in name), None)
