"""Packs what provisioning, the checkout and Bazel's analysis have fetched on the connected machine."""

import json
import os
import shutil
import tarfile
import zipfile
from typing import Iterator, List, Mapping, Optional, Sequence, Tuple

from ..build.toolchain import pip_environment
from ..errors import FleetError
from ..files import FINISHED, is_inside, matching, names_in
from ..home import Caches, Home
from ..probe.tools import behind_wrapper, conda_package_version, find_bazels
from ..process import run
from ..provision.bazel import cached_bazel
from ..provision.python import VIRTUALENV, private_environment, python_with_pip
from ..provision.tool_cache import ToolCache
from ..records.job import Job, build_folder, stored_job
from ..records.needs import Needs
from ..records.source import Origin, Source
from ..source.checkout import obtain_archive
from ..source.debian.store import DebianStore, xnnpack_store
from ..source.git import Mirror, git, spellings_of, try_git
from ..storage import locked, sha256_of
from ..wheels.result import gather, resolve
from .layout import Packed, Part

File = Tuple[str, str, str]  # a part's kind and name, and its path here

# Where a checkout keeps the script that names the wheel's dependencies.
_LITE_SCRIPTS = "tensorflow/lite/tools/pip_package/setup_with_b*.py"
_SCRIPTS = "tensorflow/tools/pip_package/setup.py*"
_INDEX_REMEDY = "Gather on a machine that reaches a package index, or give it one in tf_network_env."


def pack(
    home: Home, build_id: str, source: Source, needs: Needs, bazel_mirror: Optional[str], network: Mapping[str, str]
) -> Tuple[Packed, List[str]]:
    """Return the parts of a configured build, and the path of each."""
    folder = home.build(build_id)
    with locked(folder.lock):
        job, scratch = stored_job(folder), os.path.join(folder.root, "packed")
        if job is None:
            raise FleetError("unknown", f"{folder.root} holds no configured build.", "Run the same command again.")
        if job["companions"]:
            message = "This build compiles TensorFlow I/O too, whose source and downloads a bundle does not carry."
            raise FleetError("bad-setting", message, "Set tf_builder to a host with internet, and bundle the others.")
        shutil.rmtree(scratch, ignore_errors=True)
        os.makedirs(scratch)
        wheels = {os.path.basename(path): path for path in gather_wheels(job, needs, network, f"{scratch}/wheels")}
        files = [
            pack_source(home, source, job["origin"], scratch),
            *([pack_store(xnnpack_store(home), scratch)] if source["kind"] == "debian" else []),
            pack_bazel(home, needs["bazel"], bazel_mirror, scratch),
            *downloads_in(home),
            *(("wheel", name, path) for name, path in sorted(wheels.items())),
        ]
        parts = [part_of(file) for file in files]
    return {"revision": job["origin"]["revision"], "parts": parts}, [path for _, _, path in files]


def part_of(file: File) -> Part:
    kind, name, path = file
    return {"kind": kind, "name": name, "sha256": sha256_of(path), "size": os.path.getsize(path)}


def downloads_in(home: Home) -> Iterator[File]:
    """Yield the files of Bazel's repository cache, with the empty ones by which newer Bazels note their URLs."""
    cache = Caches(home).repositories
    for path in matching(cache, "content_addressable/*/*/file", "content_addressable/*/*/id-*"):
        yield "download", os.path.relpath(path, cache), path


def pack_source(home: Home, source: Source, origin: Origin, scratch: str) -> File:
    if source["kind"] == "archive":
        kept = source.copy()
        kept["refresh"] = False  # the checkout has done that
        return "archive", "source", obtain_archive(home, kept, {"sha256": origin["revision"], "sent": None})[0]
    if source["kind"] == "debian":
        return pack_store(DebianStore(home), scratch)
    picks = [name for patch, name in zip(source["patches"], origin["patches"]) if patch["commit"]]
    repository = os.path.join(scratch, "source.git")
    _excerpt(Mirror(home, source["location"]).path, repository, source["ref"], origin["revision"], picks)
    return "git", "source", _tar(repository, f"{scratch}/git.tar")


def pack_store(store: DebianStore, scratch: str) -> File:
    name = os.path.basename(store.path)
    # `repositories` links into this machine's folders, and configuring writes it anew.
    return "debian", name, _tar(store.path, f"{scratch}/{name}.tar", ["repositories"])


def _excerpt(mirror: str, repository: str, ref: str, commit: str, picks: Sequence[str]) -> None:
    """Make a repository in which `ref` and the cherry-picks resolve as in the mirror, without years of history."""
    os.mkdir(repository)
    git(repository, "init", "--quiet", "--bare", "--template=")
    tags = git(mirror, "tag", "--points-at", commit).splitlines()
    wanted = [f"refs/tags/{tag}:refs/tags/{tag}" for tag in tags]
    wanted += [f"{pick}:refs/heads/picked-{pick}" for pick in sorted(set(picks))]
    if not set(tags) & set(spellings_of(ref)):
        wanted.append(f"{commit}:refs/heads/{ref}")
    # A cherry-pick needs its parent. Only the history can tell that the ref has it already.
    has_one = any(try_git(mirror, "merge-base", "--is-ancestor", pick, commit).status == 0 for pick in picks)
    depth = ["--update-shallow"] if has_one else [f"--depth={2 if picks else 1}"]
    upload = "--upload-pack=git -c uploadpack.allowAnySHA1InWant=true upload-pack"
    git(repository, "fetch", "--quiet", "--no-tags", *depth, upload, mirror, *wanted)


def pack_bazel(home: Home, version: str, mirror: Optional[str], scratch: str) -> File:
    """Pack Bazel. The machine's own can travel only if it is an official program, which is a single file."""
    own = [behind_wrapper(found["path"]) for found in find_bazels(home) if found["version"] == version]
    single = next((path for path in own if _is_official(path) and not is_inside(path, home.tools)), None)
    if single:
        folder = os.path.join(scratch, "bazel")
        os.makedirs(os.path.join(folder, "bin"))
        shutil.copy(single, os.path.join(folder, "bin", f"bazel-{version}"))
        os.symlink(f"bazel-{version}", os.path.join(folder, "bin", "bazel"))
    else:
        folder = cached_bazel(ToolCache(home), version, mirror)
    # The builder writes the marker itself, once all the rest is there.
    return "bazel", version, _tar(folder, f"{scratch}/bazel.tar", [FINISHED])


def _is_official(program: str) -> bool:
    return zipfile.is_zipfile(program) and not conda_package_version(os.path.dirname(os.path.dirname(program)), "bazel")


def _tar(folder: str, path: str, left_out: Sequence[str] = ()) -> str:
    """Pack a folder so that equal trees give equal archives, which a bundle then holds once."""

    def plain(entry: tarfile.TarInfo) -> Optional[tarfile.TarInfo]:
        if entry.issym():
            link = os.path.join(folder, entry.name)
            if not is_inside(link, folder):
                return None  # it would lead nowhere on another host
            if os.path.isabs(entry.linkname):
                entry.linkname = os.path.relpath(os.path.realpath(link), os.path.realpath(os.path.dirname(link)))
        entry.uid = entry.gid = entry.mtime = 0
        entry.uname = entry.gname = ""
        return entry

    with tarfile.open(path, "w", format=tarfile.GNU_FORMAT) as archive:
        for name in names_in(folder):
            if name not in left_out:
                archive.add(os.path.join(folder, name), name, filter=plain)
    return path


# The wheel does not exist yet, and only running its setup script gives the whole list. This runs on Python 2.7 too.
_ASK = """
import json, runpy, setuptools, sys
def flat(item):
    return [line for part in item for line in flat(part)] if isinstance(item, (list, tuple)) else [item]
def setup(**given):
    print(json.dumps([line for line in flat(given.get("install_requires", [])) if line]))
setuptools.setup = setup
sys.argv = [sys.argv[1], "bdist_wheel"]
runpy.run_path(sys.argv[0], run_name="__main__")
"""


def gather_wheels(job: Job, needs: Needs, network: Mapping[str, str], folder: str) -> List[str]:
    """Download every wheel that pip will be asked for between provisioning and the result."""
    python, environment = job["toolchain"]["python"]["path"], pip_environment(job, network)
    build = build_folder(job)
    resolve(os.path.join(folder, "environment"), python, needs["requirements"], (), environment)
    _download(python, needs["bare_requirements"], os.path.join(folder, "bare"), "--no-deps")
    if job["toolchain"]["python"]["version"].startswith("2."):
        # The builder's environment is made by virtualenv, which may run on its Python 3.
        _download(python_with_pip(), [VIRTUALENV], os.path.join(folder, "virtualenv"))
    named = {**environment, "PROJECT_NAME": job["package"], "PACKAGE_VERSION": job["version"]}
    script = setup_script(build.checkout, job["packaging"])
    gather(folder, python, dependencies_in(script, python, build.tmp, named), job["constraints"], environment)
    # From 2.14, Bazel runs pip for its own Python, and those downloads pass by its repository cache.
    return [*matching(folder, "*/*.whl"), *matching(build.output_base, "external/pypi_*/*.whl")]


def setup_script(checkout: str, packaging: str) -> str:
    pattern = _LITE_SCRIPTS if packaging == "lite" else _SCRIPTS
    scripts = matching(checkout, pattern)
    if not scripts:
        message = f"The checkout has no {pattern}, so the wheel's dependencies are unknown before it is built."
        raise FleetError("wrong-build-target", message, "Check tf_source and tf_package.")
    return scripts[0]


def dependencies_in(script: str, python: str, scratch: str, environment: Mapping[str, str]) -> List[str]:
    remedy = "Check that the checkout's setup script runs with tf_python."
    said = run([python, "-B", "-c", _ASK, script], "python-dependency", remedy, scratch, environment)
    lists = [line for line in said.splitlines() if line.startswith("[")]
    if not lists:
        raise FleetError("python-dependency", f"{script} never calls setuptools.setup.", remedy)
    return list(json.loads(lists[-1]))


def _download(python: str, requirements: List[str], folder: str, *options: str) -> None:
    if requirements:
        command = [python, "-m", "pip", "wheel", "--quiet", "--prefer-binary", "--wheel-dir", folder, *options]
        run([*command, "--", *requirements], "python-dependency", _INDEX_REMEDY, "/", private_environment())
